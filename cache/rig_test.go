package cache_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/registry"
	"github.com/turnout-go/turnout/route"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const cacheOn = "cache: {ttl: 1h, sizeMiB: 1}"

var hi = promptgen.Request{Prompt: "hi"}

// A rig is an app with the providers a and b, which repeat the prompt until told otherwise.
type rig struct {
	*turnout.App
	handle func(context.Context, promptgen.Request) (promptgen.Answer, error)
	calls  atomic.Int64
}

func (r *rig) Features() promptgen.Features { return promptgen.Features{Images: true, Stop: true} }

func (r *rig) Handle(ctx context.Context, req promptgen.Request) (promptgen.Answer, error) {
	r.calls.Add(1)
	return r.handle(ctx, req)
}

func repeat(_ context.Context, req promptgen.Request) (promptgen.Answer, error) {
	return promptgen.Answer{Text: req.Prompt}, nil
}

// withRig runs test on a fake clock.
func withRig(t *testing.T, yaml string, test func(*testing.T, *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{handle: repeat}
		fake := providers.Type[struct{}]{Name: "a", Open: func(context.Context, string, struct{}) (providers.Instance, error) {
			return providers.Instance{Handlers: []registry.Binding{promptgen.Task.Bind(r)}}, nil
		}}
		var err error
		r.App, err = turnout.Start(t.Context(), config.YAML("providers: {a: {}, b: {type: a}}\npromptGen: {defaultProvider: a}\n"+yaml), fake.Module())
		require.NoError(t, err)
		defer r.Stop(t.Context())
		test(t, r)
	})
}

func (r *rig) ask(t *testing.T, req promptgen.Request, opts ...route.Option) promptgen.Result {
	t.Helper()
	result, err := r.PromptGen.Generate(t.Context(), req, opts...)
	require.NoError(t, err)
	return result
}
