package registry_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/turnout-go/turnout/registry"
)

func Example() {
	shout := registry.Task[string, string]{Name: "shout"}

	var handlers registry.Registry
	err := handlers.Register("local", shout.BindFunc(func(_ context.Context, in string) (string, error) {
		return strings.ToUpper(in), nil
	}))
	if err != nil {
		panic(err)
	}

	handler, _ := registry.Lookup(&handlers, shout, "local")
	fmt.Println(handler.Handle(context.Background(), "ok"))
	_, err = registry.Lookup(&handlers, shout, "locl")
	fmt.Println(err)
	// Output:
	// OK <nil>
	// provider "locl" is not registered for shout: did you mean "local"? Use one of local
}
