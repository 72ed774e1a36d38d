// Stream sends answers to HTTP clients as server-sent events. In this folder:
//
//	go run .
//	curl -N -d 'Tell a story.' http://127.0.0.1:8080/answer
package main

import (
	"context"
	"log"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/providers/claude"
	"github.com/turnout-go/turnout/providers/codex"
	"github.com/turnout-go/turnout/providers/echo"
)

const settings = `promptGen: { fallback: [codex, echo], idleTimeout: 30s }`

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	app, err := start(ctx)
	if err != nil {
		return err
	}
	defer app.Stop(ctx)

	mux := http.NewServeMux()
	mux.Handle("POST /answer", answerer{app.PromptGen})
	server := &http.Server{Addr: "127.0.0.1:8080", Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.ListenAndServe(); ctx.Err() == nil {
		return err
	}
	return nil
}

func start(ctx context.Context) (*turnout.App, error) {
	return turnout.Start(ctx, config.YAML(settings), claude.Module, codex.Module, echo.Module)
}
