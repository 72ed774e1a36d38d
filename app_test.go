package turnout_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/providers/echo"
	"github.com/turnout-go/turnout/registry"
	"github.com/turnout-go/turnout/route"
)

func ExampleStart() {
	ctx := context.Background()
	app, err := turnout.Start(ctx, config.YAML("providers: {echo: {answer: ok}}"), echo.Module)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer app.Stop(ctx)

	result, err := app.PromptGen.Generate(ctx, promptgen.Request{Prompt: "Say ok."})
	fmt.Println(result.Provider, result.Text, err)
	// Output: echo ok <nil>
}

// slowProvider takes a while over each call, and counts its closes.
type slowProvider struct {
	work   time.Duration
	deaf   bool // it ignores its context
	closes atomic.Int32
}

func (p *slowProvider) Handle(ctx context.Context, _ promptgen.Request) (promptgen.Answer, error) {
	if p.deaf {
		ctx = context.WithoutCancel(ctx)
	}
	select {
	case <-time.After(p.work):
		return promptgen.Answer{Text: "ok"}, nil
	case <-ctx.Done():
		return promptgen.Answer{}, ctx.Err()
	}
}

func (p *slowProvider) start(ctx context.Context, hook fx.Hook) (*turnout.App, error) {
	slow := providers.Type[struct{}]{Name: "slow", Open: func(context.Context, string, struct{}) (providers.Instance, error) {
		return providers.Instance{
			Handlers: []registry.Binding{promptgen.Task.Bind(p)},
			Close:    func(ctx context.Context) error { p.closes.Add(1); return ctx.Err() },
		}, nil
	}}
	return turnout.Start(ctx, config.YAML("providers: {slow: }"), slow.Module(), fx.Invoke(func(lc fx.Lifecycle) { lc.Append(hook) }))
}

func TestStopAlwaysCloses(t *testing.T) {
	const never = 24 * time.Hour
	for name, test := range map[string]struct {
		work, hook            time.Duration
		deaf                  bool
		deadline, cancelAfter time.Duration
		callErr, stopErr      error
		within                time.Duration
	}{
		"after a call that ends in time":  {work: 10 * time.Second, cancelAfter: never, within: 10 * time.Second},
		"after a long deadline's call":    {work: time.Minute, deadline: time.Hour, cancelAfter: never, within: time.Minute},
		"with no deadline":                {work: time.Hour, cancelAfter: never, callErr: route.ErrStopped, within: fx.DefaultTimeout},
		"with a short deadline":           {work: time.Hour, deadline: time.Millisecond, cancelAfter: never, callErr: route.ErrStopped, within: time.Millisecond},
		"with a context that has ended":   {work: time.Hour, callErr: route.ErrStopped},
		"with a context that ends midway": {work: time.Hour, cancelAfter: time.Second, callErr: route.ErrStopped, within: time.Second},
		"past a handler that is deaf":     {work: time.Hour, deaf: true, cancelAfter: never, within: fx.DefaultTimeout},
		"past a slow hook": {
			work: time.Hour, hook: time.Minute, deadline: time.Second, cancelAfter: never,
			callErr: route.ErrStopped, stopErr: context.DeadlineExceeded, within: time.Second,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				provider := &slowProvider{work: test.work, deaf: test.deaf}
				var hookRan atomic.Bool
				app, err := provider.start(t.Context(), fx.StopHook(func() { hookRan.Store(true); time.Sleep(test.hook) }))
				require.NoError(t, err)
				callErr := make(chan error, 1)
				go func() {
					_, err := app.PromptGen.Generate(t.Context(), promptgen.Request{Prompt: "hi"})
					callErr <- err
				}()
				ctx := stopContext(t, test.deadline, test.cancelAfter)

				began := time.Now()
				require.ErrorIs(t, app.Stop(ctx), test.stopErr)
				assert.LessOrEqual(t, time.Since(began), test.within)
				assert.EqualValues(t, 1, provider.closes.Load())
				assert.True(t, hookRan.Load())
				require.ErrorIs(t, <-callErr, test.callErr)

				time.Sleep(test.hook)
				require.NoError(t, app.Stop(t.Context()), "a second stop")
				assert.EqualValues(t, 1, provider.closes.Load())
			})
		})
	}
}

// stopContext returns once the bubble is idle. A deadline of 0 is none.
func stopContext(t *testing.T, deadline, cancelAfter time.Duration) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(cancelAfter, cancel)
	if deadline > 0 {
		var release context.CancelFunc
		ctx, release = context.WithTimeout(ctx, deadline)
		t.Cleanup(release)
	}
	synctest.Wait()
	return ctx
}

func TestAStartThatRunsOutOfTimeCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		provider := &slowProvider{}
		_, err := provider.start(ctx, fx.StartHook(func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.EqualValues(t, 1, provider.closes.Load())
	})
}

func TestStartWordsAConfigErrorWithoutTheGraph(t *testing.T) {
	_, err := turnout.Start(t.Context(), config.YAML("echo: {}"), echo.Module)
	assert.EqualError(t, err, "YAML text: echo: unknown key: move it to providers.echo")
}

func TestTheConfigsFirstTokenTimeoutHoldsOnlyForStreams(t *testing.T) {
	t.Setenv("TURNOUT_PROMPTGEN__FIRSTTOKENTIMEOUT", "1s")
	synctest.Test(t, func(t *testing.T) {
		app, err := (&slowProvider{work: time.Minute}).start(t.Context(), fx.Hook{})
		require.NoError(t, err)
		defer app.Stop(t.Context())
		req := promptgen.Request{Prompt: "hi"}

		_, err = app.PromptGen.Generate(t.Context(), req)
		require.NoError(t, err)
		for _, err = range app.PromptGen.Stream(t.Context(), req) {
			require.Error(t, err)
		}
		require.ErrorContains(t, err, "no first token in 1s")
	})
}
