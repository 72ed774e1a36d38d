package promptgen

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// MaxMessages is the most messages in a request.
const MaxMessages = 100_000

// Role says who a message is from.
type Role string

// The roles. The system prompt is [Request.System].
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
)

// Message is one turn of a conversation. [Answer.Message] makes the assistant's.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`

	// Images and ToolResults are the user's. The results answer all the tool calls
	// of the message before.
	Images      []Image      `json:"images,omitempty"`
	ToolResults []ToolResult `json:"toolResults,omitempty"`

	// ToolCalls and Thinking are the assistant's.
	ToolCalls []ToolCall `json:"toolCalls,omitempty"`
	Thinking  []Thinking `json:"thinking,omitempty"`

	// Cache asks the provider to cache the conversation up to here.
	Cache bool `json:"cache,omitempty"`
}

// Thinking is a piece of a model's reasoning, which it needs back unchanged to go
// on after a tool call. It is sent only to the instance and model that wrote it.
type Thinking struct {
	// Source is that instance and model.
	Source string `json:"source"`
	// Place counts the parts of the answer before it: its text, and its tool calls.
	Place int `json:"place,omitempty"`
	// Block is in the vendor's own format.
	Block json.RawMessage `json:"block"`
}

// Message returns the answer as the next turn of its conversation.
func (a Answer) Message() Message {
	return Message{Role: RoleAssistant, Text: a.Text, ToolCalls: a.ToolCalls, Thinking: a.Thinking}
}

// Turns yields the whole conversation: the messages, and then the prompt.
func (r Request) Turns() iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for _, message := range r.Messages {
			if !yield(message) {
				return
			}
		}
		if r.Prompt != "" {
			yield(Message{Role: RoleUser, Text: r.Prompt, Images: r.Images})
		}
	}
}

// asSingleTurn puts a conversation of one message into the prompt, where the
// providers that take no history find it.
func (r Request) asSingleTurn() Request {
	if len(r.Messages) != 1 || r.Prompt != "" || len(r.Images) > 0 {
		return r
	}
	only := r.Messages[0]
	if only.Role == RoleUser && only.Text != "" && !only.Cache && len(only.ToolResults)+len(only.ToolCalls)+len(only.Thinking) == 0 {
		r.Prompt, r.Images, r.Messages = only.Text, only.Images, nil
	}
	return r
}

func (r Request) checkMessages() error {
	if len(r.Messages) > MaxMessages {
		return fmt.Errorf("%d messages are more than the limit of %d", len(r.Messages), MaxMessages)
	}
	var unanswered []ToolCall
	position, last := 0, RoleUser
	for message := range r.Turns() {
		position++
		err := message.check()
		if err == nil {
			err = message.answers(unanswered)
		}
		if err != nil {
			return fmt.Errorf("message %d: %w", position, err)
		}
		unanswered, last = message.ToolCalls, message.Role
	}
	if last != RoleUser {
		return errors.New("the conversation ends with the assistant: add a prompt, or the results of its tool calls")
	}
	return nil
}

func (m Message) check() error {
	switch {
	case m.Role != RoleUser && m.Role != RoleAssistant:
		return fmt.Errorf("role %q is not user or assistant", m.Role)
	case m.Role == RoleUser && len(m.ToolCalls)+len(m.Thinking) > 0:
		return errors.New("only the assistant has tool calls and thinking")
	case m.Role == RoleAssistant && len(m.ToolResults)+len(m.Images) > 0:
		return errors.New("only the user has tool results and images")
	case m.Role == RoleUser && strings.TrimSpace(m.Text) == "" && len(m.ToolResults)+len(m.Images) == 0:
		return errors.New("it is empty")
	}
	for _, call := range m.ToolCalls {
		if call.ID == "" || call.Name == "" || len(call.Input) > 0 && !json.Valid(call.Input) {
			return errors.New("a tool call needs an id, a name, and an input that is JSON")
		}
	}
	if slices.ContainsFunc(m.Thinking, func(t Thinking) bool { return !json.Valid(t.Block) }) {
		return errors.New("a thinking block is not JSON")
	}
	for _, result := range m.ToolResults {
		if err := checkText(result.Text); err != nil {
			return fmt.Errorf("a tool result is %w", err)
		}
	}
	if err := checkText(m.Text); err != nil {
		return fmt.Errorf("its text is %w", err)
	}
	return nil
}

// answers checks that m has one result for each of the calls before it.
func (m Message) answers(calls []ToolCall) error {
	if len(calls)+len(m.ToolResults) == 0 {
		return nil
	}
	open := make(map[string]bool, len(calls))
	for _, call := range calls {
		open[call.ID] = true
	}
	for _, result := range m.ToolResults {
		if !open[result.ID] {
			return fmt.Errorf("its result for %q answers no open tool call of the message before", result.ID)
		}
		delete(open, result.ID)
	}
	if missing := slices.IndexFunc(calls, func(call ToolCall) bool { return open[call.ID] }); missing >= 0 {
		return fmt.Errorf("it has no result for the tool call %q", calls[missing].ID)
	}
	return nil
}
