package route_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/limits"
	"github.com/turnout-go/turnout/registry"
	"github.com/turnout-go/turnout/route"
)

func Example() {
	shout := registry.Task[string, string]{Name: "shout"}
	var handlers registry.Registry
	err := errors.Join(
		handlers.Register("cloud", shout.BindFunc(func(context.Context, string) (string, error) {
			return "", fault.Limit.Errorf("out of credit")
		})),
		handlers.Register("local", shout.BindFunc(func(_ context.Context, in string) (string, error) {
			return strings.ToUpper(in), nil
		})),
	)
	if err != nil {
		panic(err)
	}
	router := route.New(&handlers, &limits.Lanes{}, nil)
	router.Start(map[string]route.Policy{"shout": {DefaultProvider: "cloud", Fallback: []string{"local"}}})

	result, err := route.Call(context.Background(), router, shout, "ok")
	fmt.Println(result.Output, result.Attempts, err)
	// Output: OK [cloud: out of credit local: answered] <nil>
}
