// Config is one program whose providers are chosen by config alone. In this folder:
//
//	go run . offline.yaml
//	go run . two-accounts.yaml
//	TURNOUT_PROMPTGEN__DEFAULTPROVIDER=codex go run . two-accounts.yaml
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
	"github.com/turnout-go/turnout/providers/claude"
	"github.com/turnout-go/turnout/providers/codex"
	"github.com/turnout-go/turnout/providers/echo"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: config FILE")
	}
	if err := run(context.Background(), os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, file string, out io.Writer) error {
	app, err := turnout.Start(ctx, config.File(file), claude.Module, codex.Module, echo.Module)
	if err != nil {
		return err
	}
	defer app.Stop(ctx)
	fmt.Fprintln(out, "chain:", app.PromptGen.Chain())

	res, err := app.PromptGen.Generate(ctx, promptgen.Request{Prompt: "Say ok."})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, res.Provider, "says:", res.Text)
	return nil
}
