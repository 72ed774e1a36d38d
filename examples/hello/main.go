// Hello sends one prompt to claude or, if claude cannot serve, to codex.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/claude"
	"github.com/turnout-go/turnout/providers/codex"
	"github.com/turnout-go/turnout/providers/echo"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	app, err := turnout.Start(ctx, config.Source{}, claude.Module, codex.Module, echo.Module)
	if err != nil {
		return err
	}
	defer app.Stop(ctx)

	res, err := app.PromptGen.Generate(ctx, promptgen.Request{Prompt: "Say ok."})
	if err != nil {
		return err // lists each provider that was tried, and what to do about it
	}
	fmt.Println(res.Provider, "says:", res.Text)
	return nil
}
