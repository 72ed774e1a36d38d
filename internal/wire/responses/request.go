// Package responses is OpenAI's Responses API, used without stored state.
package responses

import (
	"cmp"
	"encoding/json"

	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/promptgen"
)

// Format is the [wire.Format]. Its fields are the ways in which a host differs.
type Format struct {
	// ChatSchema is for a host that ignores text.format, and takes response_format.
	ChatSchema bool
	// HidesCuts is for a host whose status does not tell of the token limit.
	HidesCuts bool
}

type request struct {
	Model        string   `json:"model,omitempty"`
	Instructions string   `json:"instructions,omitempty"`
	Input        []item   `json:"input"`
	MaxTokens    int      `json:"max_output_tokens,omitempty"`
	Temperature  *float64 `json:"temperature,omitempty"`
	Reasoning    struct {
		Effort string `json:"effort"`
	} `json:"reasoning,omitzero"`
	Tools      []tool `json:"tools,omitempty"`
	ToolChoice any    `json:"tool_choice,omitempty"` // a word, or a tool
	Text       struct {
		Format textFormat `json:"format"`
	} `json:"text,omitzero"`
	ChatFormat *chatFormat `json:"response_format,omitempty"`
	// Store is always false. Else the host keeps the prompt and the answer.
	Store  bool `json:"store"`
	Stream bool `json:"stream,omitempty"`
}

// An item is a message, a tool call, its output, or reasoning.
type item struct {
	Type    string `json:"type"`
	Role    string `json:"role,omitempty"`
	Content any    `json:"content,omitempty"` // a text, or a list of parts
	Phase   string `json:"phase,omitempty"`

	CallID    string  `json:"call_id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Output    *string `json:"output,omitempty"`

	ID        string          `json:"id,omitempty"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	// Strict is the default, and would make every optional property required.
	Strict *bool `json:"strict,omitempty"`
}

type textFormat struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Schema      json.RawMessage `json:"schema"`
	Strict      bool            `json:"strict"`
	Description string          `json:"description,omitempty"`
}

type chatFormat struct {
	Type   string     `json:"type"`
	Schema textFormat `json:"json_schema"`
}

// Encode returns the body of a request.
func (f Format) Encode(call *wire.Call) ([]byte, error) {
	req := request{
		Model:        call.Model,
		Instructions: call.System,
		Input:        make([]item, 0, len(call.Messages)+1),
		MaxTokens:    call.MaxTokens,
		Temperature:  call.Temperature,
		Stream:       call.Streams(),
	}
	req.Reasoning.Effort = call.Effort
	for turn := range call.Turns() {
		if turn.Role == promptgen.RoleUser {
			req.Input = appendUser(req.Input, turn)
		} else {
			req.Input = appendAssistant(req.Input, turn, call)
		}
	}
	for _, t := range call.Tools {
		req.Tools = append(req.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.InputSchema, Strict: new(false)})
	}
	switch choice := call.ToolChoice; {
	case choice.Tool() != "":
		req.ToolChoice = tool{Type: "function", Name: choice.Tool()}
	case choice != "" && len(call.Tools) > 0:
		req.ToolChoice = choice
	}
	if call.ResponseSchema != nil {
		req.Text.Format = textFormat{Type: "json_schema", Name: "answer", Schema: call.ResponseSchema, Strict: true}
	}
	if f.ChatSchema && call.ResponseSchema != nil {
		req.ChatFormat = &chatFormat{Type: "json_schema", Schema: req.Text.Format}
	}
	return wire.Marshal(&req)
}

func appendUser(items []item, turn promptgen.Message) []item {
	for _, result := range turn.ToolResults {
		items = append(items, item{Type: "function_call_output", CallID: wire.CallID(result.ID, 0), Output: new(wire.ResultText(result))})
	}
	if len(turn.Images) == 0 {
		return appendText(items, turn, "")
	}
	var parts []part
	for _, image := range turn.Images {
		parts = append(parts, part{Type: "input_image", ImageURL: wire.DataURL(image), Detail: "auto"})
	}
	if turn.Text != "" {
		parts = append(parts, part{Type: "input_text", Text: turn.Text})
	}
	return append(items, item{Type: "message", Role: "user", Content: parts})
}

func appendText(items []item, turn promptgen.Message, phase string) []item {
	if turn.Text == "" {
		return items
	}
	return append(items, item{Type: "message", Role: string(turn.Role), Content: turn.Text, Phase: phase})
}

func appendAssistant(items []item, turn promptgen.Message, call *wire.Call) []item {
	var phase string
	think := func(place int) {
		for _, raw := range call.ThinkingAt(turn, place) {
			var thought item
			if wire.Unmarshal(raw, &thought) == nil && thought.Type == "reasoning" {
				items = append(items, thought)
			}
			phase = cmp.Or(thought.Phase, phase)
		}
	}
	think(0)
	items = appendText(items, turn, phase)
	think(1)
	for i, made := range turn.ToolCalls {
		items = append(items, item{Type: "function_call", CallID: wire.CallID(made.ID, 0), Name: made.Name, Arguments: string(wire.Arguments(made))})
		think(i + 2)
	}
	return items
}
