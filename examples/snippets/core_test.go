package snippets_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/claude"
	"github.com/turnout-go/turnout/providers/codex"
	"github.com/turnout-go/turnout/providers/echo"
	"github.com/turnout-go/turnout/route"
)

var ctx = context.Background()

func start(source config.Source) *turnout.App {
	app, err := turnout.Start(ctx, source, claude.Module, codex.Module, echo.Module)
	if err != nil {
		log.Fatal(err)
	}
	return app
}

func Example_schema() {
	app := start(config.Set("providers.echo.answer", `{"score": 7}`))
	defer app.Stop(ctx)

	res, err := app.PromptGen.Generate(ctx, promptgen.Request{
		Prompt:         "Score this frame from 1 to 10.",
		Model:          "anthropic/claude-opus-5.5",
		Reasoning:      promptgen.ReasoningLow,
		ResponseSchema: []byte(`{"type": "object", "properties": {"score": {"type": "number"}}, "required": ["score"]}`),
	})
	fmt.Println(res.Text, err)
	// Output: {"score": 7} <nil>
}

func Example_errors() {
	app := start(config.YAML(`providers: {claude: {bin: /absent/claude}, codex: {bin: /absent/codex}}`))
	defer app.Stop(ctx)
	req := promptgen.Request{Prompt: "Say ok."}

	res, err := app.PromptGen.Generate(ctx, req, route.Via("codex"))

	switch {
	case errors.Is(err, fault.Limit):
		fmt.Println("come back in", fault.Of(err).RetryAfter)
	case errors.Is(err, fault.Unavailable):
		fmt.Println("no provider can serve now")
	}
	if chain, ok := errors.AsType[*route.Error](err); ok {
		for _, attempt := range chain.Attempts {
			fmt.Println(attempt.Provider, attempt.Reason)
		}
	}
	fmt.Printf("%q\n", res.Text)
	// Output:
	// no provider can serve now
	// codex missing
	// ""
}

func Example_goValues() {
	source := config.Merge(
		config.Set("providers.claude", claude.Config{TextModel: "sonnet", Timeout: time.Minute}),
		config.Set("providers.codex", codex.Config{}),
		config.Set("promptGen", route.Policy{DefaultProvider: "codex", Fallback: []string{"claude"}}),
	)
	app := start(source)
	defer app.Stop(ctx)

	fmt.Println(app.PromptGen.Chain())
	// Output: [codex claude]
}

func Example_claudeMeta() {
	var res promptgen.Result
	res.Meta = promptgen.Meta{Provider: "claude", Model: "sonnet", ListCostUSD: new(0.002)}

	if meta, ok := claude.MetaOf(res); ok {
		fmt.Println(meta.Model, "would have cost", meta.ListCostUSD)
	}
	// Output: sonnet would have cost 0.002
}

func Example_stream() {
	app := start(config.Set("providers.echo.answer", "ok"))
	defer app.Stop(ctx)
	req := promptgen.Request{Prompt: "Say ok."}

	must(func() error {
		for event, err := range app.PromptGen.Stream(ctx, req) {
			if err != nil {
				return err
			}
			fmt.Print(event.Text)
		}
		return nil
	})
	// Output: ok
}

func Example_quota() {
	app := start(config.Source{})
	defer app.Stop(ctx)

	must(func() error {
		info, err := app.Providers.Info("claude")
		if err != nil {
			return err
		}
		for _, window := range info.Quota {
			fmt.Println(window.Name, window.UsedPercent, window.ResetsAt, time.Since(window.ReportedAt))
		}
		fmt.Println(len(info.Quota), "reports before the first call")
		return nil
	})
	// Output: 0 reports before the first call
}

func must(snippet func() error) {
	if err := snippet(); err != nil {
		log.Fatal(err)
	}
}
