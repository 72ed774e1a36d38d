// Provider adds a provider type of its own, which answers the questions that it
// knows and leaves the rest to the next in the chain.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/echo"
)

const settings = `
providers:
  faq:
    answers: { "When do you open?": "At nine." }
  echo: {}
promptGen: { defaultProvider: faq, fallback: echo }
`

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	app, err := turnout.Start(ctx, config.YAML(settings), faqModule, echo.Module)
	if err != nil {
		return err
	}
	defer app.Stop(ctx)

	for _, question := range []string{"When do you open?", "Why?"} {
		res, err := app.PromptGen.Generate(ctx, promptgen.Request{Prompt: question})
		if err != nil {
			return err
		}
		fmt.Println(res.Text, res.Attempts)
	}
	return nil
}
