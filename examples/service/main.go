// Service is an HTTP service, composed with fx, that summarises what is posted
// to it. In this folder:
//
//	go run .
//	curl -d 'A long text.' http://127.0.0.1:8080/summary
package main

import (
	"context"
	"flag"
	"log/slog"
	"net"
	"net/http"
	"time"

	"go.uber.org/fx"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/providers/claude"
	"github.com/turnout-go/turnout/providers/codex"
	"github.com/turnout-go/turnout/providers/echo"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address to serve on")
	flag.Parse()
	fx.New(service(*address)).Run()
}

func service(address string) fx.Option {
	return fx.Options(
		turnout.Module(config.File("turnout.yaml")),
		claude.Module,
		codex.Module,
		echo.Module,
		fx.Provide(slog.Default, newSummarizer),
		fx.Provide(func() *http.Server { return &http.Server{Addr: address, ReadHeaderTimeout: 10 * time.Second} }),
		fx.Invoke(serve),
	)
}

// serve depends on the generator, so the server starts after every provider and
// stops before them.
func serve(lifecycle fx.Lifecycle, server *http.Server, summaries *summarizer) {
	mux := http.NewServeMux()
	mux.Handle("POST /summary", summaries)
	server.Handler = mux

	lifecycle.Append(fx.Hook{
		OnStart: func(context.Context) error {
			listener, err := net.Listen("tcp", server.Addr)
			if err != nil {
				return err
			}
			server.Addr = listener.Addr().String()
			go func() { _ = server.Serve(listener) }()
			return nil
		},
		OnStop: server.Shutdown,
	})
}
