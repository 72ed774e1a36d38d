package telemetry_test

import (
	"context"
	"fmt"
	"log"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/fx"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/echo"
	"github.com/turnout-go/turnout/telemetry"
)

func Example() {
	ctx := context.Background()
	recorder := tracetest.NewSpanRecorder()
	traces := func() trace.TracerProvider { return sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)) }

	app, err := turnout.Start(ctx, config.YAML("providers: {echo: {}}"), echo.Module, telemetry.Module, fx.Provide(traces))
	if err != nil {
		log.Fatal(err)
	}
	defer app.Stop(ctx)
	_, _ = app.PromptGen.Generate(ctx, promptgen.Request{Prompt: "Say ok."})

	for _, span := range recorder.Ended() {
		fmt.Println(span.Name())
	}
	// Output:
	// chat echo
	// turnout prompt-gen
}
