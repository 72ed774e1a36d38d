package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/turnout-go/turnout/internal/wire"
)

type chunk struct {
	Model   string        `json:"model"`
	Choices []chunkChoice `json:"choices"`
	Usage   *usage        `json:"usage"`
	Groq    struct {
		Usage *usage      `json:"usage"`
		Error *wire.Error `json:"error"`
	} `json:"x_groq"`
	Error *wire.Error `json:"error"`
}

type chunkChoice struct {
	Delta        replyMessage `json:"delta"`
	FinishReason string       `json:"finish_reason"`
	Error        *wire.Error  `json:"error"`
}

// An assembly builds the reply that a stream tells in pieces.
type assembly struct {
	reply   reply
	choice  choice
	text    []byte
	thought []byte
	details []openDetail
	calls   []*openCall
	emit    func(string)
	chunk   chunk
}

type openCall struct {
	toolCall
	arguments []byte
}

// DecodeStream reads a streamed reply. It is whole once it has a finish reason:
// some hosts send no [DONE], and some proxies send one after a cut.
func (Format) DecodeStream(body io.Reader, call *wire.Call, emit func(string)) (wire.Reply, error) {
	a := &assembly{emit: emit}
	err := wire.ReadEvents(body, a.read)
	if a.choice.FinishReason == "" {
		return wire.Reply{}, cmp.Or(err, wire.ErrCutShort)
	}
	if err != nil && !errors.Is(err, wire.ErrCutShort) {
		return wire.Reply{}, err
	}

	m := &a.choice.Message
	m.Content.text, m.Thought = string(a.text), string(a.thought)
	for _, open := range a.details {
		m.Details = append(m.Details, open.whole())
	}
	for _, open := range a.calls {
		open.Function.Arguments = arguments(open.arguments)
		m.ToolCalls = append(m.ToolCalls, open.toolCall)
	}
	a.reply.Choices = []choice{a.choice}
	return a.reply.translate(call)
}

func (a *assembly) read(data []byte) (last bool, err error) {
	if string(data) == "[DONE]" {
		return true, nil
	}
	a.chunk = chunk{Choices: a.chunk.Choices[:0]}
	c := &a.chunk
	if err := wire.Unmarshal(data, c); err != nil {
		return false, err
	}
	if len(c.Choices) == 0 {
		// It has only the usage, or the verdict of Azure's filter.
		c.Choices = append(c.Choices, chunkChoice{})
	}
	first := &c.Choices[0]
	if failure := cmp.Or(c.Error, first.Error, c.Groq.Error); failure != nil {
		return false, failure
	}
	a.reply.Model = cmp.Or(c.Model, a.reply.Model)
	a.reply.Usage = cmp.Or(c.Usage, c.Groq.Usage, a.reply.Usage)
	a.choice.FinishReason = cmp.Or(first.FinishReason, a.choice.FinishReason)
	a.grow(&first.Delta)
	return false, nil
}

func (a *assembly) grow(delta *replyMessage) {
	m := &a.choice.Message
	a.text = append(a.text, delta.Content.text...)
	a.thought = append(a.thought, delta.Thought...)
	for _, piece := range delta.Details {
		a.details = growDetails(a.details, piece)
	}
	m.Refusal = cmp.Or(m.Refusal, delta.Refusal)
	for _, piece := range delta.ToolCalls {
		open := a.callOf(piece)
		open.ID = cmp.Or(open.ID, piece.ID)
		open.Function.Name = cmp.Or(open.Function.Name, piece.Function.Name)
		open.arguments = append(open.arguments, piece.Function.Arguments...)
		if len(piece.Extra) > len("null") {
			open.Extra = piece.Extra
		}
	}
	// The first chunk has only the role, and proves nothing of the model.
	thinks := delta.Thought != "" || delta.Aside != "" || len(delta.Details) > 0 || delta.Content.inParts
	if delta.Content.text != "" || thinks || len(delta.ToolCalls) > 0 {
		a.emit(delta.Content.text)
	}
}

// callOf finds the call that a piece continues, or begins another.
func (a *assembly) callOf(piece toolCall) *openCall {
	for _, open := range slices.Backward(a.calls) {
		if differ(piece.Index, open.Index) {
			continue
		}
		if open.continuesIn(piece) {
			return open
		}
		break
	}
	a.calls = append(a.calls, &openCall{toolCall: toolCall{Index: piece.Index}})
	return a.calls[len(a.calls)-1]
}

// continuesIn is for hosts that give every call the index 0, or none. Some give
// no id either, and others repeat the name in every piece.
func (c *openCall) continuesIn(piece toolCall) bool {
	switch {
	case piece.Function.Name == "", c.Function.Name == "":
		return true
	case piece.Function.Name != c.Function.Name:
		return false
	case piece.ID != "", c.ID != "":
		return piece.ID == "" || piece.ID == c.ID
	default:
		return !strings.HasPrefix(string(piece.Function.Arguments), "{") || !json.Valid(c.arguments)
	}
}

// differ reports whether two indexes are both given, and not the same.
func differ(a, b *int) bool { return a != nil && b != nil && *a != *b }
