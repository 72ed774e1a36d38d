// Batch runs reviews.yaml on the offline echo provider. Run it twice in this folder:
// the second time, it makes no call.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"go.uber.org/fx"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/batch"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/providers/echo"
)

func main() {
	if err := run(context.Background(), "reviews.yaml", os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string, out io.Writer) error {
	var runner *batch.Runner
	app, err := turnout.Start(ctx, config.YAML("providers: {echo: {}}"), echo.Module, batch.Module, fx.Populate(&runner))
	if err != nil {
		return err
	}
	defer app.Stop(ctx)

	reviews, err := runner.Open(ctx, path)
	if err != nil {
		return err
	}
	progress, err := reviews.Run(ctx, batch.Options{MaxCostUSD: new(5.0)})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%d done, with %d calls\n", progress.Done, progress.Called)
	return reviews.WriteJSONLines(ctx, out)
}
