package messages

import (
	"encoding/json"

	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/promptgen"
)

type reply struct {
	Type         string       `json:"type"`
	Model        string       `json:"model"`
	Content      []replyBlock `json:"content"`
	StopReason   string       `json:"stop_reason"`
	StopSequence string       `json:"stop_sequence"`
	Usage        *usage       `json:"usage"`
	Error        *wire.Error  `json:"error"`
}

// replyBlock leaves out "content", which the blocks of server tools fill in
// their own ways.
type replyBlock struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	Thinking  string          `json:"thinking"`
	Signature string          `json:"signature"`
	Data      string          `json:"data"`
}

type usage struct {
	Input         int `json:"input_tokens"`
	Output        int `json:"output_tokens"`
	CacheRead     int `json:"cache_read_input_tokens"`
	CacheWrite    int `json:"cache_creation_input_tokens"`
	CacheCreation struct {
		Hour int `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation,omitzero"`
}

// Decode reads a reply that is not streamed.
func (Format) Decode(body []byte, call *wire.Call) (wire.Reply, error) {
	var r reply
	if err := wire.Unmarshal(body, &r); err != nil {
		return wire.Reply{}, err
	}
	return r.translate(call)
}

func (r *reply) translate(call *wire.Call) (wire.Reply, error) {
	if r.Error != nil {
		return wire.Reply{}, r.Error
	}
	if r.StopReason == "" {
		return wire.Reply{}, wire.Malformed("it has no stop reason")
	}

	var out wire.Reply
	for _, b := range r.Content {
		switch b.Type {
		case "text":
			out.Text += b.Text
		case "tool_use":
			out.Call(b.ID, b.Name, b.Input)
		case "thinking":
			raw, _ := wire.Marshal(&block{Type: b.Type, Thinking: new(b.Thinking), Signature: b.Signature})
			out.Think(call, out.Text != "", raw)
		case "redacted_thinking":
			raw, _ := wire.Marshal(&block{Type: b.Type, Data: b.Data})
			out.Think(call, out.Text != "", raw)
		}
	}
	if err := out.Finish(r.StopReason == "max_tokens" || r.StopReason == "model_context_window_exceeded"); err != nil {
		return wire.Reply{}, err
	}
	out.Refused = r.StopReason == "refusal"
	out.Meta.Model = r.Model
	if r.StopReason == "stop_sequence" {
		out.StopSequence = r.StopSequence
	}
	if u := r.Usage; u != nil {
		out.Meta.Usage = promptgen.BackendUsage{InputTokens: u.Input, OutputTokens: u.Output}
		out.Usage = promptgen.Usage{
			PromptTokens:     u.Input + u.CacheRead + u.CacheWrite,
			CompletionTokens: u.Output,
			CachedTokens:     u.CacheRead,
			CacheWriteTokens: u.CacheWrite,
		}
		out.Counted, out.HourCacheTokens = out.Usage.PromptTokens > 0, u.CacheCreation.Hour
	}
	return out, nil
}
