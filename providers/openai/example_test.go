package openai_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/providers/openai"
)

// Without a BaseURL the call goes to the vendor, with the key in OPENAI_API_KEY.
func Example() {
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices": [{"message": {"content": "ok"}, "finish_reason": "stop"}]}`)
	}))
	defer host.Close()

	ctx := context.Background()
	settings := openai.Config{APIConfig: providers.APIConfig{BaseURL: host.URL, Model: "qwen3"}}
	app, err := turnout.Start(ctx, config.Set("providers.openai", settings), openai.Module)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer app.Stop(ctx)

	result, err := app.PromptGen.Generate(ctx, promptgen.Request{Prompt: "Say ok."})
	fmt.Println(result.Text, result.Provider, err)
	// Output: ok openai <nil>
}
