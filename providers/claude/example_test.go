//go:build unix

package claude_test

import (
	"context"
	"fmt"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/claude"
)

func Example() {
	ctx := context.Background()
	app, err := turnout.Start(ctx, config.Set("providers.claude", claude.Config{TextModel: "sonnet"}), claude.Module)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer func() { _ = app.Stop(ctx) }()

	result, err := app.PromptGen.Generate(ctx, promptgen.Request{Prompt: "Say ok.", Reasoning: promptgen.ReasoningOff})
	if err != nil {
		fmt.Println(err)
		return
	}
	meta, _ := claude.MetaOf(result)
	fmt.Println(result.Text, meta.Model, meta.Effort)
	// Output: ok sonnet low
}
