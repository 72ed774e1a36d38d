//go:build linux

package gateway_test

import (
	"net/http"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/stretchr/testify/require"
)

type messagesConversation struct {
	t        *testing.T
	service  anthropic.MessageService
	messages []anthropic.MessageParam
}

func openMessages(t *testing.T, s *site) conversation {
	service := anthropic.NewMessageService(
		option.WithBaseURL(s.url), option.WithAPIKey(clientKey), option.WithHTTPClient(s.http), option.WithMaxRetries(0),
	)
	return &messagesConversation{t, service, []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(question))}}
}

func (c *messagesConversation) stream() (got turn, _ error) {
	tool := anthropic.ToolParam{Name: toolName, InputSchema: anthropic.ToolInputSchemaParam{Properties: toolProperties}}
	stream := c.service.NewStreaming(c.t.Context(), anthropic.MessageNewParams{
		Model: "default", MaxTokens: 256, System: []anthropic.TextBlockParam{{Text: system}},
		Messages: c.messages, Tools: []anthropic.ToolUnionParam{{OfTool: &tool}},
	})
	defer stream.Close()

	var reply anthropic.Message
	for stream.Next() {
		event := stream.Current()
		require.NoError(c.t, reply.Accumulate(event))
		if event.Delta.Text != "" {
			got.pieces = append(got.pieces, event.Delta.Text)
		}
	}
	c.messages = append(c.messages, reply.ToParam())
	for _, block := range reply.Content {
		if block.Type == "tool_use" {
			got.calls = append(got.calls, toolCall{block.ID, block.Name, string(block.Input)})
		}
	}
	return got, stream.Err()
}

func (c *messagesConversation) addResult(callID, result string) {
	c.messages = append(c.messages, anthropic.NewUserMessage(anthropic.NewToolResultBlock(callID, result, false)))
}

func (c *messagesConversation) rejection(err error) *http.Response {
	var own *anthropic.Error
	require.ErrorAs(c.t, err, &own)
	require.Contains(c.t, own.RawJSON(), `"rate_limit_error"`)
	return own.Response
}
