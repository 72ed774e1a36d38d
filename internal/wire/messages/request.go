// Package messages is Anthropic's Messages API.
package messages

import (
	"encoding/json"
	"strings"

	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/promptgen"
)

// Format is the [wire.Format].
type Format struct{}

type request struct {
	Model         string       `json:"model"`
	MaxTokens     int          `json:"max_tokens"`
	System        []block      `json:"system,omitempty"`
	Messages      []message    `json:"messages"`
	Tools         []tool       `json:"tools,omitempty"`
	ToolChoice    toolChoice   `json:"tool_choice,omitzero"`
	StopSequences []string     `json:"stop_sequences,omitempty"`
	Temperature   *float64     `json:"temperature,omitempty"`
	Thinking      thinking     `json:"thinking,omitzero"`
	OutputConfig  outputConfig `json:"output_config,omitzero"`
	Stream        bool         `json:"stream,omitempty"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

// A block is a piece of content. Each type fills other fields.
type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	Source *imageSource `json:"source,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	ToolUseID string  `json:"tool_use_id,omitempty"`
	Content   []block `json:"content,omitempty"`
	IsError   bool    `json:"is_error,omitempty"`

	// Thinking is sent back even when it is empty.
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`

	CacheControl *cacheControl `json:"cache_control,omitempty"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

type cacheControl struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitempty"`
}

type tool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description,omitempty"`
	InputSchema  json.RawMessage `json:"input_schema"`
	CacheControl *cacheControl   `json:"cache_control,omitempty"`
}

type toolChoice struct {
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
}

type thinking struct {
	Type   string `json:"type"`
	Budget int    `json:"budget_tokens,omitempty"`
}

type outputConfig struct {
	Effort string       `json:"effort,omitempty"`
	Format outputFormat `json:"format,omitzero"`
}

type outputFormat struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
}

// Encode returns the body of a request.
func (Format) Encode(call *wire.Call) ([]byte, error) {
	req := request{
		Model:         call.Model,
		MaxTokens:     call.MaxTokens,
		System:        appendText(nil, call.System),
		Messages:      conversation(call),
		StopSequences: call.Stop,
		Temperature:   call.Temperature,
		OutputConfig:  outputConfig{Effort: call.Effort},
		Stream:        call.Streams(),
	}
	for _, t := range call.Tools {
		req.Tools = append(req.Tools, tool{Name: t.Name, Description: t.Description, InputSchema: t.InputSchema})
		req.ToolChoice = choiceOf(call.ToolChoice)
	}
	switch {
	case !call.CacheSystem:
	case len(req.System) > 0:
		req.System[0].CacheControl = cacheMark(call)
	case len(req.Tools) > 0:
		req.Tools[len(req.Tools)-1].CacheControl = cacheMark(call)
	}
	switch {
	case call.ThinkingBudget > 0:
		req.Thinking = thinking{Type: "enabled", Budget: call.ThinkingBudget}
	case call.Effort != "" && call.Reasoning != promptgen.ReasoningOff:
		req.Thinking = thinking{Type: "adaptive"}
	}
	if call.ResponseSchema != nil {
		req.OutputConfig.Format = outputFormat{Type: "json_schema", Schema: call.ResponseSchema}
	}
	return wire.Marshal(&req)
}

func cacheMark(call *wire.Call) *cacheControl {
	return &cacheControl{Type: "ephemeral", TTL: string(call.CacheTTL)}
}

func choiceOf(choice promptgen.ToolChoice) toolChoice {
	switch {
	case choice.Tool() != "":
		return toolChoice{Type: "tool", Name: choice.Tool()}
	case choice == promptgen.ToolsRequired:
		return toolChoice{Type: "any"}
	default:
		return toolChoice{Type: string(choice)}
	}
}

func conversation(call *wire.Call) []message {
	messages := make([]message, 0, len(call.Messages)+1)
	// One list for all the messages' blocks, which are mostly one each.
	blocks := make([]block, 0, cap(messages))
	for turn := range call.Turns() {
		first := len(blocks)
		if turn.Role == promptgen.RoleUser {
			blocks = appendUser(blocks, turn)
		} else {
			blocks = appendAssistant(blocks, turn, call)
		}
		content := blocks[first:]
		if len(content) == 0 {
			continue // The API gives empty answers, and refuses them.
		}
		if turn.Cache {
			markLast(content, call)
		}
		messages = append(messages, message{Role: string(turn.Role), Content: content})
	}
	return messages
}

// markLast passes over thinking, which cannot have a mark.
func markLast(content []block, call *wire.Call) {
	for i := len(content) - 1; i >= 0; i-- {
		if !content[i].isThinking() {
			content[i].CacheControl = cacheMark(call)
			return
		}
	}
}

func (b *block) isThinking() bool { return b.Type == "thinking" || b.Type == "redacted_thinking" }

// appendText leaves out a blank text, which the API refuses.
func appendText(blocks []block, text string) []block {
	if strings.TrimSpace(text) == "" {
		return blocks
	}
	return append(blocks, block{Type: "text", Text: text})
}

func appendUser(blocks []block, turn promptgen.Message) []block {
	for _, result := range turn.ToolResults {
		blocks = append(blocks, block{
			Type: "tool_result", ToolUseID: wire.CallID(result.ID, 0), Content: appendText(nil, result.Text), IsError: result.IsError,
		})
	}
	for _, image := range turn.Images {
		blocks = append(blocks, block{Type: "image", Source: &imageSource{Type: "base64", MediaType: image.MediaType(), Data: image.Data}})
	}
	return appendText(blocks, turn.Text)
}

func appendAssistant(blocks []block, turn promptgen.Message, call *wire.Call) []block {
	think := func(place int) {
		for _, raw := range call.ThinkingAt(turn, place) {
			var thought block
			if wire.Unmarshal(raw, &thought) == nil && thought.isThinking() {
				blocks = append(blocks, thought)
			}
		}
	}
	think(0)
	blocks = appendText(blocks, turn.Text)
	think(1)
	for i, use := range turn.ToolCalls {
		blocks = append(blocks, block{Type: "tool_use", ID: wire.CallID(use.ID, 0), Name: use.Name, Input: wire.Arguments(use)})
		think(i + 2)
	}
	return blocks
}
