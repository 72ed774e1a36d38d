package api_test

import (
	"fmt"
	"strings"
	"testing"
)

// A format is one way to speak to a host, with the replies of a host that speaks it.
type format struct {
	// settings choose it, and path is where it posts to.
	settings, path string
	keyEnv         string
	keyHeader      string
	vendorURL      string

	// answer has 10 tokens of prompt and 2 of answer, as the stream has.
	answer  func(text string) string
	opening string
	delta   func(text string) string
	closing func(text string) string
	// overloaded is an event, and refusal a whole reply.
	overloaded, refusal string
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func filled(template string) func(string) string {
	return func(text string) string { return strings.ReplaceAll(template, "TEXT", fmt.Sprintf("%q", text)) }
}

const response = `{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":TEXT}]}],` +
	`"usage":{"input_tokens":10,"output_tokens":2}}`

var (
	messages = format{
		settings: "type: anthropic", path: "/v1/messages",
		keyEnv: "ANTHROPIC_API_KEY", keyHeader: "X-Api-Key", vendorURL: "https://api.anthropic.com/v1/messages",
		answer: filled(`{"content":[{"type":"text","text":TEXT}],"stop_reason":"end_turn","usage":{"input_tokens":10,"output_tokens":2}}`),
		opening: events(`{"type":"message_start","message":{"usage":{"input_tokens":10}}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`),
		delta:      filled(events(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":TEXT}}`)),
		closing:    filled(events(`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":2}}`, `{"type":"message_stop"}`)),
		overloaded: events(`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`),
		refusal:    `{"content":[],"stop_reason":"refusal"}`,
	}
	chat = format{
		settings: "type: openai", path: "/v1/chat/completions",
		keyEnv: "OPENAI_API_KEY", keyHeader: "Authorization", vendorURL: "https://api.openai.com/v1/chat/completions",
		answer:     filled(`{"choices":[{"message":{"content":TEXT},"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":2}}`),
		opening:    events(`{"choices":[{"delta":{"role":"assistant","content":""}}]}`),
		delta:      filled(events(`{"choices":[{"delta":{"content":TEXT}}]}`)),
		closing:    filled(events(`{"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":2}}`, "[DONE]")),
		overloaded: events(`{"error":{"type":"server_error","message":"Overloaded"}}`),
		refusal:    `{"choices":[{"message":{"refusal":"No."},"finish_reason":"stop"}]}`,
	}
	responses = format{
		settings: "type: openai, api: responses", path: "/v1/responses",
		keyEnv: "OPENAI_API_KEY", keyHeader: "Authorization", vendorURL: "https://api.openai.com/v1/responses",
		answer:     filled(response),
		opening:    events(`{"type":"response.created","response":{"status":"in_progress"}}`),
		delta:      filled(events(`{"type":"response.output_text.delta","delta":TEXT}`)),
		closing:    filled(events(`{"type":"response.completed","response":` + response + `}`)),
		overloaded: events(`{"type":"response.failed","response":{"error":{"code":"server_error","message":"Overloaded"}}}`),
		refusal:    `{"status":"completed","output":[{"type":"message","content":[{"type":"refusal","refusal":"No."}]}]}`,
	}
)

func forEachFormat(t *testing.T, test func(*testing.T, format)) {
	t.Helper()
	for name, f := range map[string]format{"anthropic": messages, "chat": chat, "responses": responses} {
		t.Run(name, func(t *testing.T) { test(t, f) })
	}
}
