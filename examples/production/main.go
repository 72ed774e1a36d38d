// Production answers each line of its input under rates, a budget and a cache, and
// reports to OpenTelemetry's global providers. Run it in this folder, and edit
// turnout.yaml while it runs.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/limits/valkey"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/anthropic"
	"github.com/turnout-go/turnout/telemetry"
)

func main() {
	if err := run(context.Background(), os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, in io.Reader, out io.Writer) error {
	app, err := turnout.Start(ctx, config.File("turnout.yaml"), anthropic.Module, valkey.Module, telemetry.Module)
	if err != nil {
		return err
	}
	defer app.Stop(ctx)

	lines := bufio.NewScanner(in)
	for lines.Scan() {
		res, err := app.PromptGen.Generate(ctx, promptgen.Request{Prompt: lines.Text()})
		if err != nil {
			fmt.Fprintln(out, err)
			continue
		}
		fmt.Fprintf(out, "%s (%s, cached: %t)\n", res.Text, res.Meta.Model, res.Cached)
	}
	if err := lines.Err(); err != nil {
		return err
	}

	spends, err := app.Lanes.Spend(ctx)
	for _, spend := range spends {
		fmt.Fprintf(out, "$%.4f of %s\n", spend.SpentUSD, spend.Budget)
	}
	return err
}
