// Package chat is OpenAI's Chat Completions API, as compatible hosts speak it too.
package chat

import (
	"encoding/json"

	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/promptgen"
)

// Format is the [wire.Format]. Its fields are the ways in which a host differs.
type Format struct {
	// MaxCompletionTokens uses that name in place of max_tokens.
	MaxCompletionTokens bool
	// NoStreamOptions is for a host that refuses them, and sends the usage unasked.
	NoStreamOptions bool
	// CallIDLength is for a host that takes tool call ids of only that length.
	CallIDLength int
	// WantsThought is for a host that refuses earlier tool calls without
	// reasoning_content, and WantsSignature for one that does without a signature.
	// The calls that another provider made have neither.
	WantsThought, WantsSignature bool
}

type request struct {
	Model               string         `json:"model,omitempty"`
	Messages            []message      `json:"messages"`
	MaxTokens           int            `json:"max_tokens,omitempty"`
	MaxCompletionTokens int            `json:"max_completion_tokens,omitempty"`
	Temperature         *float64       `json:"temperature,omitempty"`
	Stop                []string       `json:"stop,omitempty"`
	Effort              string         `json:"reasoning_effort,omitempty"`
	Tools               []tool         `json:"tools,omitempty"`
	ToolChoice          any            `json:"tool_choice,omitempty"` // a word, or a tool
	ResponseFormat      responseFormat `json:"response_format,omitzero"`
	Stream              bool           `json:"stream,omitempty"`
	StreamOptions       streamOptions  `json:"stream_options,omitzero"`
}

type message struct {
	Role string `json:"role"`
	// Content is a text, which is all that some hosts take, or a list of parts.
	Content    any        `json:"content,omitempty"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	// Thought and Details are those of [reasoning].
	Thought *string  `json:"reasoning_content,omitempty"`
	Details []detail `json:"reasoning_details,omitempty"`
}

type part struct {
	Type     string   `json:"type"`
	Text     string   `json:"text,omitempty"`
	ImageURL imageURL `json:"image_url,omitzero"`
}

type imageURL struct {
	URL    string `json:"url"`
	Detail string `json:"detail,omitempty"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

type toolCall struct {
	// Index tells the calls of a stream apart.
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	// Extra holds Gemini's signature of the thought behind the call.
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

type responseFormat struct {
	Type   string `json:"type"`
	Schema struct {
		Name        string          `json:"name"`
		Schema      json.RawMessage `json:"schema"`
		Strict      bool            `json:"strict"`
		Description string          `json:"description,omitempty"`
	} `json:"json_schema"`
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

// Encode returns the body of a request.
func (f Format) Encode(call *wire.Call) ([]byte, error) {
	req := request{
		Model:         call.Model,
		Messages:      f.conversation(call),
		Temperature:   call.Temperature,
		Stop:          call.Stop,
		Effort:        call.Effort,
		Stream:        call.Streams(),
		StreamOptions: streamOptions{IncludeUsage: call.Streams() && !f.NoStreamOptions},
	}
	if f.MaxCompletionTokens {
		req.MaxCompletionTokens = call.MaxTokens
	} else {
		req.MaxTokens = call.MaxTokens
	}
	for _, t := range call.Tools {
		req.Tools = append(req.Tools, tool{Type: "function", Function: function{t.Name, t.Description, t.InputSchema}})
	}
	switch choice := call.ToolChoice; {
	case choice.Tool() != "":
		req.ToolChoice = tool{Type: "function", Function: function{Name: choice.Tool()}}
	case choice != "" && len(call.Tools) > 0:
		req.ToolChoice = choice
	}
	if call.ResponseSchema != nil {
		format := &req.ResponseFormat
		format.Type, format.Schema.Name, format.Schema.Schema, format.Schema.Strict = "json_schema", "answer", call.ResponseSchema, true
	}
	return wire.Marshal(&req)
}

func (f Format) conversation(call *wire.Call) []message {
	messages := make([]message, 0, len(call.Messages)+2)
	if call.System != "" {
		messages = append(messages, message{Role: "system", Content: call.System})
	}
	for turn := range call.Turns() {
		for _, result := range turn.ToolResults {
			messages = append(messages, message{Role: "tool", ToolCallID: wire.CallID(result.ID, f.CallIDLength), Content: wire.ResultText(result)})
		}
		switch {
		case len(turn.Images) > 0:
			messages = append(messages, message{Role: "user", Content: parts(turn)})
		case len(turn.ToolCalls) > 0:
			messages = append(messages, f.withCalls(turn, call))
		case turn.Text != "":
			m := message{Role: string(turn.Role), Content: turn.Text}
			m.addReasoning(turn, call)
			messages = append(messages, m)
		}
	}
	return messages
}

func parts(turn promptgen.Message) []part {
	var parts []part
	for _, image := range turn.Images {
		parts = append(parts, part{Type: "image_url", ImageURL: imageURL{URL: wire.DataURL(image)}})
	}
	if turn.Text != "" {
		parts = append(parts, part{Type: "text", Text: turn.Text})
	}
	return parts
}

func (f Format) withCalls(turn promptgen.Message, call *wire.Call) message {
	m := message{Role: "assistant"}
	if f.WantsThought {
		m.Thought = new("")
	}
	m.addReasoning(turn, call)
	if turn.Text != "" {
		m.Content = turn.Text
	}
	for i, made := range turn.ToolCalls {
		sent := toolCall{ID: wire.CallID(made.ID, f.CallIDLength), Type: "function"}
		sent.Function.Name, sent.Function.Arguments = made.Name, arguments(wire.Arguments(made))
		if f.WantsSignature && i == 0 {
			sent.Extra = json.RawMessage(noSignature)
		}
		for _, extra := range call.ThinkingAt(turn, i+2) {
			sent.Extra = extra
		}
		m.ToolCalls = append(m.ToolCalls, sent)
	}
	return m
}
