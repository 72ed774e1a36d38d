//go:build bench && linux

package bench

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"github.com/turnout-go/turnout/integration/bench/trial"
)

func openGoOpenAI(_ context.Context, format trial.Format, httpClient *http.Client) (trial.Client, error) {
	config := openai.DefaultConfig(trial.Key)
	config.BaseURL, config.HTTPClient = trial.BaseURL, httpClient
	client := openai.NewClientWithConfig(config)

	return func(ctx context.Context, prompt trial.Prompt) (string, error) {
		messages := make([]openai.ChatCompletionMessage, 0, len(prompt.Messages)+1)
		messages = append(messages, openai.ChatCompletionMessage{Role: openai.ChatMessageRoleSystem, Content: prompt.System})
		for _, m := range prompt.Messages {
			messages = append(messages, openai.ChatCompletionMessage{Role: roleOf[string](m), Content: m.Text})
		}
		request := openai.ChatCompletionRequest{Model: format.Model(), MaxCompletionTokens: trial.MaxTokens, Messages: messages}
		if prompt.Stream {
			return streamGoOpenAI(ctx, client, request)
		}
		reply, err := client.CreateChatCompletion(ctx, request)
		if err != nil {
			return "", err
		}
		return reply.Choices[0].Message.Content, nil
	}, nil
}

func streamGoOpenAI(ctx context.Context, client *openai.Client, request openai.ChatCompletionRequest) (string, error) {
	request.StreamOptions = &openai.StreamOptions{IncludeUsage: true}
	stream, err := client.CreateChatCompletionStream(ctx, request)
	if err != nil {
		return "", err
	}
	defer stream.Close()
	var text strings.Builder
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return text.String(), nil
		}
		if err != nil {
			return "", err
		}
		for _, choice := range chunk.Choices {
			text.WriteString(choice.Delta.Content)
		}
	}
}
