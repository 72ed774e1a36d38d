package main

import (
	"context"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/registry"
)

type faqConfig struct {
	Answers map[string]string `koanf:"answers" doc:"Each known question, with its answer."`
}

var faqModule = providers.Type[faqConfig]{Name: "faq", Open: openFAQ}.Module()

func openFAQ(_ context.Context, _ string, config faqConfig) (providers.Instance, error) {
	answer := func(_ context.Context, req promptgen.Request) (promptgen.Answer, error) {
		text, known := config.Answers[req.Prompt]
		if !known {
			// The chain moves on, and this provider is not held at fault.
			return promptgen.Answer{}, fault.Unsupported.Errorf("not a known question")
		}
		return promptgen.Answer{Text: text}, nil
	}
	return providers.Instance{Handlers: []registry.Binding{promptgen.Task.BindFunc(answer)}}, nil
}
