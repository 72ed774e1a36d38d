package wire_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/internal/wire/messages"
	"github.com/turnout-go/turnout/promptgen"
)

const (
	messageStart = `{"type":"message_start","message":{"model":"m","content":[],"stop_reason":null}}`
	messageStop  = `{"type":"message_stop"}`
	ping         = `{"type":"ping"}`
)

func blockStart(index int, fields string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":{%s}}`, index, fields)
}

func blockDelta(index int, fields string) string {
	return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%s}}`, index, fields)
}

func stopsFor(reason string) string {
	return `{"type":"message_delta","delta":{"stop_reason":"` + reason + `"}}`
}

func TestMessagesOfHosts(t *testing.T) {
	text, ok, end := blockStart(0, `"type":"text","text":""`), blockDelta(0, `"text":"ok"`), stopsFor("end_turn")
	use := blockStart(1, `"type":"tool_use","id":"a","name":"f","input":{}`)
	testBends(t, messages.Format{}, map[string]bend{
		"Anthropic pings, and adds events": {
			stream: events(messageStart, ping, text, `{"type":"new"}`, ok, ping, end, messageStop), text: "ok", emitted: []string{"ok"},
		},
		"Anthropic only pings while hidden thinking lasts": {
			stream:  events(messageStart, blockStart(0, `"type":"thinking","thinking":""`), ping, blockDelta(0, `"signature":"s"`), end, messageStop),
			emitted: []string{"", "", ""}, thinking: []promptgen.Thinking{thought(0, `{"type":"thinking","thinking":"","signature":"s"}`)},
		},
		"Anthropic is overloaded after its opening": {
			stream:  events(messageStart, text) + "event: error\n" + events(`{"type":"error","error":{"type":"overloaded_error","message":"busy"}}`),
			emitted: []string{}, err: &wire.Error{Type: "overloaded_error", Message: "busy"},
		},
		"Anthropic sends an empty delta for no input": {
			stream: events(use, blockDelta(1, `"partial_json":""`), stopsFor("tool_use"), messageStop),
			calls:  []promptgen.ToolCall{toolCall("a", "f", `{}`)},
		},
		"Anthropic cuts a call at the token limit": {
			stream: events(use, blockDelta(1, `"partial_json":"{"`), stopsFor("max_tokens"), messageStop), finish: promptgen.FinishLength,
		},
		"Anthropic refuses after some text": {stream: events(text, ok, stopsFor("refusal"), messageStop), text: "ok", refused: true},
		"Anthropic's server tools are passed over": {
			body: `{"stop_reason":"end_turn","content":[{"type":"server_tool_use","input":{}},{"type":"x","content":{}},{"type":"text","text":"ok"}]}`,
			text: "ok",
		},
		"OpenRouter signs thinking after the text has begun": {
			stream: events(blockStart(7, `"type":"thinking"`), blockDelta(7, `"thinking":"hm"`), text, ok, blockDelta(7, `"signature":"s"`), end, messageStop),
			text:   "ok", thinking: []promptgen.Thinking{thought(0, `{"type":"thinking","thinking":"hm","signature":"s"}`)},
		},
		"a proxy counts the input only at the end": {
			stream: events(`{"type":"message_start","message":{"usage":{"input_tokens":0}}}`, end,
				`{"type":"message_delta","usage":{"output_tokens":2}}`, `{"type":"message_delta","usage":{"input_tokens":9}}`, messageStop),
			usage: promptgen.Usage{PromptTokens: 9, CompletionTokens: 2},
		},
		"a proxy's zeros are no count":       {body: `{"stop_reason":"end_turn","usage":{"input_tokens":0}}`},
		"a proxy stops a cut message":        {stream: events(text, ok, messageStop), err: wire.ErrMalformed},
		"a proxy loses the start of a block": {stream: events(ok, end, messageStop), err: wire.ErrMalformed},
		"a proxy fails in place of the body": {body: `{"error":"down"}`, err: &wire.Error{Message: "down"}},
		"a call needs a name":                {body: `{"stop_reason":"tool_use","content":[{"type":"tool_use","id":"a"}]}`, err: wire.ErrMalformed},
	})
}

func TestMessagesKeepTheStopSequenceAndTheCachesCounts(t *testing.T) {
	reply, _, err := readStream(messages.Format{}, events(
		`{"type":"message_start","message":{"usage":{"input_tokens":1,"cache_read_input_tokens":10,`+
			`"cache_creation_input_tokens":100,"cache_creation":{"ephemeral_1h_input_tokens":60}}}}`,
		`{"type":"message_delta","delta":{"stop_reason":"stop_sequence","stop_sequence":"END"},"usage":{"output_tokens":2}}`,
		messageStop))

	require.NoError(t, err)
	assert.Equal(t, "END", reply.StopSequence)
	assert.Equal(t, promptgen.Usage{PromptTokens: 111, CompletionTokens: 2, CachedTokens: 10, CacheWriteTokens: 100}, reply.Usage)
	assert.Equal(t, 60, reply.HourCacheTokens)
}
