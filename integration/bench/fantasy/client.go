package main

import (
	"context"
	"net/http"
	"strings"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/anthropic"
	"charm.land/fantasy/providers/openai"

	"github.com/turnout-go/turnout/integration/bench/trial"
)

func open(ctx context.Context, format trial.Format, client *http.Client) (trial.Client, error) {
	provider, err := providerOf(format, client)
	if err != nil {
		return nil, err
	}
	model, err := provider.LanguageModel(ctx, format.Model())
	return func(ctx context.Context, prompt trial.Prompt) (string, error) {
		if prompt.Stream {
			return stream(ctx, model, callOf(prompt))
		}
		response, err := model.Generate(ctx, callOf(prompt))
		if err != nil {
			return "", err
		}
		return response.Content.Text(), nil
	}, err
}

func providerOf(format trial.Format, client *http.Client) (fantasy.Provider, error) {
	if format == trial.Messages {
		return anthropic.New(anthropic.WithBaseURL(trial.BaseURL), anthropic.WithAPIKey(trial.Key), anthropic.WithHTTPClient(client))
	}
	return openai.New(openai.WithBaseURL(trial.BaseURL), openai.WithAPIKey(trial.Key), openai.WithHTTPClient(client))
}

func callOf(prompt trial.Prompt) fantasy.Call {
	messages := append(make(fantasy.Prompt, 0, len(prompt.Messages)+1), fantasy.NewSystemMessage(prompt.System))
	for _, m := range prompt.Messages {
		message := fantasy.NewUserMessage(m.Text)
		if m.Assistant {
			message.Role = fantasy.MessageRoleAssistant
		}
		messages = append(messages, message)
	}
	return fantasy.Call{Prompt: messages, MaxOutputTokens: new(int64(trial.MaxTokens))}
}

func stream(ctx context.Context, model fantasy.LanguageModel, call fantasy.Call) (string, error) {
	parts, err := model.Stream(ctx, call)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for part := range parts {
		if part.Error != nil {
			return "", part.Error
		}
		if part.Type == fantasy.StreamPartTypeTextDelta {
			text.WriteString(part.Delta)
		}
	}
	return text.String(), nil
}
