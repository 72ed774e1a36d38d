package promptgen_test

import (
	"context"
	"fmt"

	"github.com/turnout-go/turnout/limits"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/registry"
	"github.com/turnout-go/turnout/route"
)

// A program gets its Generator from turnout.Start or from fx. This one is wired
// by hand, to show the parts.
func Example() {
	var handlers registry.Registry
	err := handlers.Register("fixed", promptgen.Task.BindFunc(func(context.Context, promptgen.Request) (promptgen.Answer, error) {
		return promptgen.Answer{Text: `{"score":7}`}, nil
	}))
	if err != nil {
		panic(err)
	}
	router := route.New(&handlers, &limits.Lanes{}, nil)
	router.Start(map[string]route.Policy{promptgen.Task.Name: {DefaultProvider: "fixed"}})

	result, err := promptgen.New(router).Generate(context.Background(), promptgen.Request{
		Prompt:         "Score this essay.",
		ResponseSchema: []byte(`{"type": "object", "required": ["score"]}`),
	})
	fmt.Println(result.Text, result.Provider, err)
	// Output: {"score":7} fixed <nil>
}
