// Tools lets a model call Go functions until it can answer. It needs ANTHROPIC_API_KEY.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/anthropic"
)

var departures = map[string][]string{"Bern": {"09:02", "09:32"}, "Basel": {"09:08"}}

type trip struct {
	To string `json:"to" jsonschema:"The town, such as Bern."`
}

func nextTrains(_ context.Context, in trip) ([]string, error) {
	times, ok := departures[in.To]
	if !ok {
		return nil, fmt.Errorf("no train goes to %s", in.To) // The model is told, and can try again.
	}
	return times, nil
}

func ask(ctx context.Context, gen *promptgen.Generator, question string) (promptgen.Run, error) {
	loop := promptgen.Loop{
		Funcs:      []promptgen.Func{promptgen.NewFunc("next_trains", "Lists the next trains to a town.", nextTrains)},
		MaxSteps:   5,
		MaxCostUSD: 0.10,
	}
	return loop.Run(ctx, gen, promptgen.Request{Prompt: question, MaxTokens: 1000})
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	app, err := turnout.Start(ctx, config.Set("promptGen.defaultProvider", "anthropic"), anthropic.Module)
	if err != nil {
		return err
	}
	defer app.Stop(ctx)

	answered, err := ask(ctx, app.PromptGen, "Which leaves first, the train to Bern or the one to Basel?")
	if err != nil {
		return err
	}
	fmt.Printf("%s\n(%d steps, $%.4f)\n", answered.Last.Text, answered.Steps, answered.CostUSD)
	return nil
}
