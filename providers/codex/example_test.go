//go:build unix

package codex_test

import (
	"context"
	"fmt"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/codex"
)

func Example() {
	ctx := context.Background()
	app, err := turnout.Start(ctx, config.Set("providers.codex", codex.Config{TextModel: "gpt-5.5"}), codex.Module)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer func() { _ = app.Stop(ctx) }()

	result, err := app.PromptGen.Generate(ctx, promptgen.Request{Prompt: "Say ok."})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result.Text, result.Meta.Model)
	// Output: ok gpt-5.5
}
