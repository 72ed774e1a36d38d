// Extract turns a support ticket into a Go value, through whichever provider can serve.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/anthropic"
	"github.com/turnout-go/turnout/providers/claude"
	"github.com/turnout-go/turnout/providers/codex"
	"github.com/turnout-go/turnout/providers/openai"
)

// Ticket is what the model fills in.
type Ticket struct {
	Summary string   `json:"summary" jsonschema:"The problem, in one sentence."`
	Team    string   `json:"team" enum:"billing,shipping,technical"`
	Urgent  bool     `json:"urgent"`
	Orders  []string `json:"orders,omitempty" jsonschema:"The order numbers that it names."`
}

func triage(ctx context.Context, gen *promptgen.Generator, text string) (Ticket, error) {
	ticket, _, err := promptgen.As[Ticket](ctx, gen, promptgen.Request{System: "Triage this support ticket.", Prompt: text})
	return ticket, err
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	app, err := turnout.Start(ctx, config.Source{}, claude.Module, codex.Module, anthropic.Module, openai.Module)
	if err != nil {
		return err
	}
	defer app.Stop(ctx)

	ticket, err := triage(ctx, app.PromptGen, "I was charged twice for order A-1042, and my rent is due tomorrow!")
	if err != nil {
		return err
	}
	fmt.Printf("%+v\n", ticket)
	return nil
}
