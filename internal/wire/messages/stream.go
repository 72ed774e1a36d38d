package messages

import (
	"cmp"
	"io"

	"github.com/turnout-go/turnout/internal/wire"
)

type event struct {
	Type    string      `json:"type"`
	Index   int         `json:"index"`
	Message *reply      `json:"message"`
	Block   *replyBlock `json:"content_block"`
	Delta   struct {
		Text         string `json:"text"`
		PartialJSON  string `json:"partial_json"`
		Thinking     string `json:"thinking"`
		Signature    string `json:"signature"`
		StopReason   string `json:"stop_reason"`
		StopSequence string `json:"stop_sequence"`
	} `json:"delta"`
	Usage *usage      `json:"usage"`
	Error *wire.Error `json:"error"`
}

// An assembly builds the reply that a stream tells in pieces.
type assembly struct {
	reply  reply
	blocks []*openBlock
	// byIndex has the same blocks. Some hosts keep several open at once.
	byIndex map[int]*openBlock
	emit    func(string)
	event   event
}

type openBlock struct {
	replyBlock
	// grown is its text, its input or its thinking.
	grown []byte
}

// DecodeStream reads a streamed reply.
func (Format) DecodeStream(body io.Reader, call *wire.Call, emit func(string)) (wire.Reply, error) {
	a := &assembly{byIndex: map[int]*openBlock{}, emit: emit}
	if err := wire.ReadEvents(body, a.read); err != nil {
		return wire.Reply{}, err
	}
	for _, b := range a.blocks {
		a.reply.Content = append(a.reply.Content, b.whole())
	}
	return a.reply.translate(call)
}

func (a *assembly) read(data []byte) (last bool, err error) {
	a.event = event{}
	e := &a.event
	if err := wire.Unmarshal(data, e); err != nil {
		return false, err
	}
	switch {
	case e.Error != nil:
		return false, e.Error
	case e.Type == "content_block_delta":
		return false, a.grow(e)
	case e.Type == "message_start" && e.Message != nil:
		a.reply.Model, a.reply.Usage = e.Message.Model, e.Message.Usage
	case e.Type == "content_block_start" && e.Block != nil:
		a.open(e)
	case e.Type == "ping" && len(a.blocks) > 0 && a.blocks[len(a.blocks)-1].Type == "thinking":
		a.emit("") // Thinking that is not shown has no deltas, for minutes.
	case e.Type == "message_delta":
		a.reply.StopReason = cmp.Or(e.Delta.StopReason, a.reply.StopReason)
		a.reply.StopSequence = cmp.Or(e.Delta.StopSequence, a.reply.StopSequence)
		a.count(e.Usage)
	}
	return e.Type == "message_stop", nil
}

func (a *assembly) open(e *event) {
	b := &openBlock{replyBlock: *e.Block}
	a.blocks, a.byIndex[e.Index] = append(a.blocks, b), b
	switch {
	case b.Type != "text":
		a.emit("")
	case b.Text != "":
		a.emit(b.Text)
	}
}

func (a *assembly) grow(e *event) error {
	b := a.byIndex[e.Index]
	switch {
	case b == nil:
		return wire.Malformed("a delta came for a block that was not started")
	case b.Type == "text":
		b.grown = append(b.grown, e.Delta.Text...)
		a.emit(e.Delta.Text)
	default:
		b.grown = append(append(b.grown, e.Delta.PartialJSON...), e.Delta.Thinking...)
		b.Signature = cmp.Or(e.Delta.Signature, b.Signature)
		a.emit("")
	}
	return nil
}

// count takes in the totals so far, which leave out those that have not changed.
func (a *assembly) count(totals *usage) {
	if totals == nil {
		return
	}
	if before := a.reply.Usage; before != nil {
		totals.Input = cmp.Or(totals.Input, before.Input)
		totals.Output = cmp.Or(totals.Output, before.Output)
		totals.CacheRead = cmp.Or(totals.CacheRead, before.CacheRead)
		totals.CacheWrite = cmp.Or(totals.CacheWrite, before.CacheWrite)
		totals.CacheCreation = cmp.Or(totals.CacheCreation, before.CacheCreation)
	}
	a.reply.Usage = totals
}

func (b *openBlock) whole() replyBlock {
	switch {
	case b.Type == "text":
		b.Text += string(b.grown)
	case b.Type == "thinking":
		b.Thinking += string(b.grown)
	case len(b.grown) > 0:
		b.Input = b.grown
	}
	return b.replyBlock
}
