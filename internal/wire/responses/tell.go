package responses

import (
	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/promptgen"
)

type toldEvent struct {
	Type      string        `json:"type"`
	Sequence  int           `json:"sequence_number"`
	Response  *toldResponse `json:"response,omitempty"`
	Index     *int          `json:"output_index,omitempty"`
	Item      *toldItem     `json:"item,omitempty"`
	ItemID    string        `json:"item_id,omitempty"`
	PartIndex *int          `json:"content_index,omitempty"`
	Part      *toldPart     `json:"part,omitempty"`
	Delta     string        `json:"delta,omitempty"`
	Text      string        `json:"text,omitempty"`
	Arguments *string       `json:"arguments,omitempty"`
	// Error is how OpenAI's clients know that a stream has failed.
	Error *wire.OpenAIFailure `json:"error,omitempty"`
}

type teller struct {
	asked    *wire.Asked
	send     wire.Send
	response *toldResponse
	sequence int
	// textID is that of the message, once it has begun.
	textID string
	first  int
}

// Stream sends the start of a streamed reply.
func (Host) Stream(asked *wire.Asked, send wire.Send) wire.Teller {
	t := &teller{asked: asked, send: send, response: newResponse(asked.Model)}
	t.tell(toldEvent{Type: "response.created", Response: t.response})
	t.tell(toldEvent{Type: "response.in_progress", Response: t.response})
	return t
}

func (t *teller) tell(e toldEvent) {
	e.Sequence = t.sequence
	t.sequence++
	t.send(e.Type, wire.Written(&e))
}

// tellOfText is for the first part of the first item.
func (t *teller) tellOfText(e toldEvent) {
	e.ItemID, e.Index, e.PartIndex = t.textID, &t.first, &t.first
	t.tell(e)
}

func (t *teller) Text(piece string) {
	if t.textID == "" {
		empty := t.response.message(inProgress)
		t.textID = empty.ID
		t.tell(toldEvent{Type: "response.output_item.added", Index: &t.first, Item: &empty})
		t.tellOfText(toldEvent{Type: "response.content_part.added", Part: &toldPart{Type: "output_text"}})
	}
	t.tellOfText(toldEvent{Type: "response.output_text.delta", Delta: piece})
}

func (t *teller) Done(answer promptgen.Answer) {
	t.response.finish(t.asked, answer)
	for i, item := range t.response.Output {
		switch item.Type {
		case "message":
			t.tellOfText(toldEvent{Type: "response.output_text.done", Text: answer.Text})
			t.tellOfText(toldEvent{Type: "response.content_part.done", Part: &item.Content[0]})
		case "function_call":
			t.tellCall(i, item)
		default:
			t.tell(toldEvent{Type: "response.output_item.added", Index: &i, Item: &item})
		}
		t.tell(toldEvent{Type: "response.output_item.done", Index: &i, Item: &item})
	}
	t.tell(toldEvent{Type: "response." + t.response.Status, Response: t.response})
}

func (t *teller) tellCall(index int, call toldItem) {
	empty := call
	empty.Status, empty.Arguments = inProgress, new("")
	t.tell(toldEvent{Type: "response.output_item.added", Index: &index, Item: &empty})
	t.tell(toldEvent{Type: "response.function_call_arguments.delta", Index: &index, ItemID: call.ID, Delta: *call.Arguments})
	t.tell(toldEvent{Type: "response.function_call_arguments.done", Index: &index, ItemID: call.ID, Arguments: call.Arguments})
}

func (t *teller) Fail(failure wire.Failure) {
	t.response.Status, t.response.Error = "failed", &wire.OpenAIFailure{Message: failure.Message, Type: failure.Type(), Code: failure.Code}
	t.tell(toldEvent{Type: "response.failed", Response: t.response, Error: t.response.Error})
}
