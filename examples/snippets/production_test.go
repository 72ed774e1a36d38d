package snippets_test

import (
	"cmp"
	"context"
	"fmt"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/event"
	"github.com/turnout-go/turnout/limits"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/providertest"
	"github.com/turnout-go/turnout/route"
)

func Example_priority() {
	app := start(config.YAML("providers: {echo: {answer: ok}}"))
	defer app.Stop(ctx)
	req := promptgen.Request{Prompt: "Say ok."}

	res, err := app.PromptGen.Generate(ctx, req, route.Priority(limits.Low))

	fmt.Println(res.Text, err)
	// Output: ok <nil>
}

func Example_cache() {
	app := start(config.YAML("{providers: {echo: {}}, cache: {ttl: 1m}}"))
	defer app.Stop(ctx)
	req := promptgen.Request{Prompt: "Say ok."}

	for _, tenant := range []string{"a", "b", "a"} {
		res, err := app.PromptGen.Generate(ctx, req, route.Scope(tenant))
		fmt.Println(tenant, res.Cached, err)
	}
	// Output:
	// a false <nil>
	// b false <nil>
	// a true <nil>
}

func Example_events() {
	app := start(config.YAML("{providers: {claude: {bin: /absent/claude}, echo: {}}, promptGen: {defaultProvider: claude, fallback: echo}}"))
	defer app.Stop(ctx)

	app.Events.Observe(func(_ context.Context, e event.Event) {
		if fallback, ok := e.(event.Fallback); ok {
			fmt.Println(fallback.From, "→", fallback.To, "for", fallback.Reason)
		}
	})

	_, _ = app.PromptGen.Generate(ctx, promptgen.Request{Prompt: "Say ok."})
	// Output: claude → echo for missing
}

func Example_middleware() {
	fake := providertest.Always(providertest.Says("ok"))
	app, _ := turnout.Start(ctx, config.Source{}, fake.Module("fake"))
	defer app.Stop(ctx)

	type result = route.Result[promptgen.Answer]
	type next = func(context.Context, promptgen.Request) (result, error)

	app.Router.Use(route.For(promptgen.Task, func(ctx context.Context, req promptgen.Request, next next) (result, error) {
		req.MaxTokens = cmp.Or(req.MaxTokens, 1000)
		return next(ctx, req)
	}))

	_, err := app.PromptGen.Generate(ctx, promptgen.Request{Prompt: "Say ok."})
	fmt.Println(fake.Requests()[0].MaxTokens, err)
	// Output: 1000 <nil>
}
