// Gateway serves Turnout's endpoints and status page under /ai of a service's own
// mux, on http://127.0.0.1:8080. The offline echo provider answers.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"time"

	"go.uber.org/fx"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/gateway"
	"github.com/turnout-go/turnout/providers/echo"
)

func main() {
	err := run(context.Background(), func(mux http.Handler) error {
		server := &http.Server{Addr: "127.0.0.1:8080", Handler: mux, ReadHeaderTimeout: 10 * time.Second}
		return server.ListenAndServe()
	})
	log.Fatal(err)
}

func run(ctx context.Context, serve func(http.Handler) error) error {
	var handler *gateway.Handler
	app, err := turnout.Start(ctx, config.YAML("providers: {echo: {}}"), echo.Module, gateway.Module, fx.Populate(&handler))
	if err != nil {
		return err
	}
	defer app.Stop(ctx)

	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "The status page is at /ai/.") })
	mux.Handle("/ai/", http.StripPrefix("/ai", handler))
	return serve(mux)
}
