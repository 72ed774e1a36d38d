package cache_test

import (
	"context"
	"fmt"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/echo"
	"github.com/turnout-go/turnout/route"
)

func Example() {
	ctx := context.Background()
	app, err := turnout.Start(ctx, config.YAML("{providers: {echo: {}}, cache: {ttl: 10m}}"), echo.Module)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer app.Stop(ctx)

	for _, tenant := range []string{"ann", "ann", "bob"} {
		result, err := app.PromptGen.Generate(ctx, promptgen.Request{Prompt: "Say ok."}, route.Scope(tenant))
		fmt.Println(tenant, result.Cached, err)
	}
	// Output:
	// ann false <nil>
	// ann true <nil>
	// bob false <nil>
}
