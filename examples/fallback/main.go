// Fallback asks the Claude plan first, with a metered API and a local model behind
// it. The code does not know which will answer. Run it in this folder.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/anthropic"
	"github.com/turnout-go/turnout/providers/claude"
	"github.com/turnout-go/turnout/providers/openai"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	app, err := turnout.Start(ctx, config.File("turnout.yaml"), claude.Module, anthropic.Module, openai.Module)
	if err != nil {
		return err
	}
	defer app.Stop(ctx)

	res, err := app.PromptGen.Generate(ctx, promptgen.Request{Prompt: "Say ok.", Model: "sonnet"})
	if err != nil {
		return err
	}
	for _, attempt := range res.Attempts[:len(res.Attempts)-1] {
		fmt.Fprintf(out, "%s could not serve: %s\n", attempt.Provider, attempt.Reason)
	}
	fmt.Fprintf(out, "%s says %q, for $%.6f\n", res.Provider, res.Text, res.CostUSD)
	return nil
}
