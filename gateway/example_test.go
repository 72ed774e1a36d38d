package gateway_test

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
	"github.com/turnout-go/turnout/providers/echo"
)

func Example() {
	ctx := context.Background()
	var handler *gateway.Handler
	app, err := turnout.Start(ctx, config.YAML("providers: {echo: {}}"), echo.Module, gateway.Module, fx.Populate(&handler))
	if err != nil {
		fmt.Println(err)
		return
	}
	defer app.Stop(ctx)

	reply := httptest.NewRecorder()
	body := strings.NewReader(`{"input": "Say ok."}`)
	handler.ServeHTTP(reply, httptest.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/v1/responses", body))
	fmt.Println(reply.Code, reply.Header().Get("Turnout-Provider"))
	// Output: 200 echo
}
