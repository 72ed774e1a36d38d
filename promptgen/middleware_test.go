package promptgen_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/providertest"
	"github.com/turnout-go/turnout/route"
)

func TestMiddlewareCannotTakeBackStreamedText(t *testing.T) {
	type routed = route.Result[promptgen.Answer]
	app := providertest.Always(providertest.Says("a long ", "answer")).Start(t)
	app.Router.Use(route.For(promptgen.Task, func(ctx context.Context, req promptgen.Request, next func(context.Context, promptgen.Request) (routed, error)) (routed, error) {
		result, err := next(ctx, req)
		result.Output.Text = "short"
		return result, err
	}))

	var last error
	for _, last = range app.PromptGen.Stream(t.Context(), promptgen.Request{Prompt: "hi"}) {
		continue
	}
	assert.ErrorIs(t, last, fault.Interrupted)
}
