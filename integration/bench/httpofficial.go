//go:build bench && linux

package bench

import (
	"context"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/turnout-go/turnout/integration/bench/trial"
)

// openOfficial makes only the service that it needs, which reads no environment.
func openOfficial(_ context.Context, format trial.Format, client *http.Client) (trial.Client, error) {
	if format == trial.Messages {
		return officialMessages(anthropic.NewMessageService(
			anthropicoption.WithBaseURL(trial.BaseURL), anthropicoption.WithAPIKey(trial.Key), anthropicoption.WithHTTPClient(client),
		)), nil
	}
	options := []option.RequestOption{option.WithBaseURL(trial.BaseURL), option.WithAPIKey(trial.Key), option.WithHTTPClient(client)}
	if format == trial.Responses {
		return officialResponses(responses.NewResponseService(options...)), nil
	}
	return officialChat(openai.NewChatCompletionService(options...)), nil
}

func officialMessages(service anthropic.MessageService) trial.Client {
	return func(ctx context.Context, prompt trial.Prompt) (string, error) {
		messages := make([]anthropic.MessageParam, 0, len(prompt.Messages))
		for _, m := range prompt.Messages {
			if m.Assistant {
				messages = append(messages, anthropic.NewAssistantMessage(anthropic.NewTextBlock(m.Text)))
			} else {
				messages = append(messages, anthropic.NewUserMessage(anthropic.NewTextBlock(m.Text)))
			}
		}
		params := anthropic.MessageNewParams{
			Model: trial.Messages.Model(), MaxTokens: trial.MaxTokens,
			System: []anthropic.TextBlockParam{{Text: prompt.System}}, Messages: messages,
		}
		if prompt.Stream {
			return joinText(service.NewStreaming(ctx, params), func(event anthropic.MessageStreamEventUnion) string { return event.Delta.Text })
		}
		reply, err := service.New(ctx, params)
		if err != nil {
			return "", err
		}
		return reply.Content[0].Text, nil
	}
}

func officialChat(service openai.ChatCompletionService) trial.Client {
	return func(ctx context.Context, prompt trial.Prompt) (string, error) {
		messages := append(make([]openai.ChatCompletionMessageParamUnion, 0, len(prompt.Messages)+1), openai.SystemMessage(prompt.System))
		for _, m := range prompt.Messages {
			if m.Assistant {
				messages = append(messages, openai.AssistantMessage(m.Text))
			} else {
				messages = append(messages, openai.UserMessage(m.Text))
			}
		}
		params := openai.ChatCompletionNewParams{Model: trial.Chat.Model(), MaxCompletionTokens: openai.Int(trial.MaxTokens), Messages: messages}
		if prompt.Stream {
			params.StreamOptions.IncludeUsage = openai.Bool(true)
			return joinText(service.NewStreaming(ctx, params), func(chunk openai.ChatCompletionChunk) string {
				if len(chunk.Choices) == 0 {
					return ""
				}
				return chunk.Choices[0].Delta.Content
			})
		}
		reply, err := service.New(ctx, params)
		if err != nil {
			return "", err
		}
		return reply.Choices[0].Message.Content, nil
	}
}

func officialResponses(service responses.ResponseService) trial.Client {
	return func(ctx context.Context, prompt trial.Prompt) (string, error) {
		items := make(responses.ResponseInputParam, 0, len(prompt.Messages))
		for _, m := range prompt.Messages {
			items = append(items, responses.ResponseInputItemParamOfMessage(m.Text, roleOf[responses.EasyInputMessageRole](m)))
		}
		params := responses.ResponseNewParams{
			Model: trial.Responses.Model(), MaxOutputTokens: openai.Int(trial.MaxTokens), Store: openai.Bool(false),
			Instructions: openai.String(prompt.System), Input: responses.ResponseNewParamsInputUnion{OfInputItemList: items},
		}
		if prompt.Stream {
			return joinText(service.NewStreaming(ctx, params), func(event responses.ResponseStreamEventUnion) string { return event.Delta })
		}
		reply, err := service.New(ctx, params)
		if err != nil {
			return "", err
		}
		return reply.OutputText(), nil
	}
}

type sdkStream[Event any] interface {
	Next() bool
	Current() Event
	Err() error
	Close() error
}

// joinText spares an SDK the cost of its accumulator.
func joinText[Event any](stream sdkStream[Event], piece func(Event) string) (string, error) {
	defer stream.Close()
	var text strings.Builder
	for stream.Next() {
		text.WriteString(piece(stream.Current()))
	}
	return text.String(), stream.Err()
}
