package chat

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/promptgen"
)

type reply struct {
	Model   string      `json:"model"`
	Choices []choice    `json:"choices"`
	Usage   *usage      `json:"usage"`
	Error   *wire.Error `json:"error"`
}

type choice struct {
	Message      replyMessage `json:"message"`
	FinishReason string       `json:"finish_reason"`
	Error        *wire.Error  `json:"error"`
}

// replyMessage is a whole message, or a delta of one.
type replyMessage struct {
	Content   content    `json:"content"`
	Refusal   string     `json:"refusal"`
	ToolCalls []toolCall `json:"tool_calls"`
	reasoning
	// Aside is another name for the reasoning, whose hosts do not want it back.
	Aside string `json:"reasoning"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	// CacheHits is DeepSeek's name for the cached tokens.
	CacheHits int `json:"prompt_cache_hit_tokens,omitzero"`
	// Cost is in dollars from OpenRouter, and an object from others.
	Cost jsontext.Value `json:"cost,omitzero"`
}

// content is a text. Mistral's reasoning models give a list of parts in its place.
type content struct {
	text    string
	inParts bool
}

func (c *content) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		return json.UnmarshalDecode(decoder, &c.text)
	}
	c.inParts = true
	var parts []part
	err := json.UnmarshalDecode(decoder, &parts)
	for _, p := range parts {
		if p.Type == "text" {
			c.text += p.Text
		}
	}
	return err
}

// arguments is JSON in a text. Some local servers give the JSON itself.
type arguments string

func (a *arguments) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		return json.UnmarshalDecode(decoder, (*string)(a))
	}
	value, err := decoder.ReadValue()
	*a = arguments(value)
	return err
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
	if len(r.Choices) == 0 {
		return wire.Reply{}, wire.Malformed("it has no choice")
	}
	first := &r.Choices[0]
	if err := first.failure(); err != nil {
		return wire.Reply{}, err
	}

	var out wire.Reply
	m := &first.Message
	if m.Thought != "" || len(m.Details) > 0 {
		block, _ := wire.Marshal(&m.reasoning)
		out.Think(call, false, block)
	}
	out.Text = m.Content.text
	for _, made := range m.ToolCalls {
		out.Call(made.ID, made.Function.Name, []byte(made.Function.Arguments))
		if len(made.Extra) > 0 && string(made.Extra) != "null" {
			out.Think(call, true, made.Extra)
		}
	}
	if err := out.Finish(first.FinishReason == "length" || first.FinishReason == "model_length"); err != nil {
		return wire.Reply{}, err
	}
	out.Refused = m.Refusal != "" || first.FinishReason == "content_filter"
	out.Meta.Model = r.Model
	r.Usage.count(&out)
	return out, nil
}

func (c *choice) failure() error {
	switch {
	case c.Error != nil:
		return c.Error
	case c.FinishReason == "":
		return wire.Malformed("it has no finish reason")
	case c.FinishReason == "error", c.FinishReason == "abort", c.FinishReason == "insufficient_system_resource":
		return wire.Malformed("the host gave it up, as %q", c.FinishReason)
	default:
		return nil
	}
}

func (u *usage) count(out *wire.Reply) {
	if u == nil {
		return
	}
	out.Counted = u.Prompt > 0
	out.Meta.Usage = promptgen.BackendUsage{InputTokens: u.Prompt, OutputTokens: u.Completion}
	out.Usage = promptgen.Usage{
		PromptTokens: u.Prompt,
		// Gemini and xAI count a model's reasoning, which is billed, only in the total.
		CompletionTokens: max(u.Completion, u.Total-u.Prompt),
		CachedTokens:     cmp.Or(u.Details.Cached, u.CacheHits),
		CacheWriteTokens: u.Details.CacheWrite,
	}
	if u.Cost.Kind() == '0' {
		_ = wire.Unmarshal(u.Cost, &out.BilledUSD)
	}
}
