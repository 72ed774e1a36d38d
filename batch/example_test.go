package batch_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"go.uber.org/fx"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/batch"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/providers/echo"
)

func Example() {
	ctx := context.Background()
	folder, _ := os.MkdirTemp("", "batch")
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "hello.yaml")
	_ = os.WriteFile(path, []byte("{version: 1, items: [{id: hello, input: {prompt: Hi}}]}"), 0o600)

	var runner *batch.Runner
	app, err := turnout.Start(ctx, config.YAML("providers: {echo: {}}"), echo.Module, batch.Module, fx.Populate(&runner))
	if err != nil {
		panic(err)
	}
	defer app.Stop(ctx)

	hello, err := runner.Open(ctx, path)
	if err != nil {
		panic(err)
	}
	for range 2 {
		progress, err := hello.Run(ctx, batch.Options{})
		fmt.Println(progress.Done, "done,", progress.Called, "called,", err)
	}
	// Output:
	// 1 done, 1 called, <nil>
	// 1 done, 0 called, <nil>
}
