package metrics_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"go.uber.org/fx"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/gateway"
	"github.com/turnout-go/turnout/gateway/metrics"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/echo"
)

func Example() {
	ctx := context.Background()
	var handler *gateway.Handler
	app, err := turnout.Start(ctx, config.YAML("providers: {echo: {}}"), echo.Module, gateway.Module, metrics.Module, fx.Populate(&handler))
	if err != nil {
		fmt.Println(err)
		return
	}
	defer app.Stop(ctx)
	_, err = app.PromptGen.Generate(ctx, promptgen.Request{Prompt: "a secret"})

	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequestWithContext(ctx, http.MethodGet, "http://localhost/metrics", nil))
	fmt.Println(err, strings.Contains(reply.Body.String(), `="echo"`), strings.Contains(reply.Body.String(), "a secret"))
	// Output: <nil> true false
}
