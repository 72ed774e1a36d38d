package chat

import (
	"cmp"

	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/promptgen"
)

// noSignature is Gemini's word for a tool call that it did not make.
const noSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// reasoning is what hosts add to an assistant's message, and want back.
type reasoning struct {
	Thought string   `json:"reasoning_content,omitempty"`
	Details []detail `json:"reasoning_details,omitempty"`
}

// A detail is one block of reasoning, as OpenRouter passes it on.
type detail struct {
	Type      string `json:"type"`
	Index     *int   `json:"index,omitempty"`
	ID        string `json:"id,omitempty"`
	Format    string `json:"format,omitempty"`
	Text      string `json:"text,omitempty"`
	Summary   string `json:"summary,omitempty"`
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
}

func (m *message) addReasoning(turn promptgen.Message, call *wire.Call) {
	for _, block := range call.ThinkingAt(turn, 0) {
		var own reasoning
		if wire.Unmarshal(block, &own) != nil {
			continue
		}
		m.Details = own.Details
		if own.Thought != "" {
			m.Thought = &own.Thought
		}
	}
}

// An openDetail is a block that a stream tells in pieces. Its signature holds
// only for the whole.
type openDetail struct {
	detail
	text, summary []byte
}

func growDetails(details []openDetail, piece detail) []openDetail {
	if len(details) == 0 || !details[len(details)-1].continuesIn(piece) {
		details = append(details, openDetail{detail: piece})
	}
	open := &details[len(details)-1]
	open.text, open.summary = append(open.text, piece.Text...), append(open.summary, piece.Summary...)
	open.ID, open.Format = cmp.Or(open.ID, piece.ID), cmp.Or(open.Format, piece.Format)
	open.Signature = piece.Signature
	return details
}

// continuesIn holds until the signature, which comes last. Encrypted blocks come whole.
func (d *openDetail) continuesIn(piece detail) bool {
	return d.Type == piece.Type && d.Signature == "" && d.Data == "" && !differ(d.Index, piece.Index)
}

func (d *openDetail) whole() detail {
	d.Text, d.Summary = string(d.text), string(d.summary)
	return d.detail
}
