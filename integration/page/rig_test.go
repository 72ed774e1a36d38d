package page

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/fx"
	"go.uber.org/goleak"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/gateway"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/providers/providertest"
	"github.com/turnout-go/turnout/registry"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const held = "Hold this call."

// scripted links a provider type that takes a step and reports a quota.
func scripted(name string, step providertest.Step, quota ...providers.QuotaWindow) fx.Option {
	return providers.Type[struct{}]{
		Name: name, Implicit: true, Concurrency: 4,
		Open: func(context.Context, string, struct{}) (providers.Instance, error) {
			return providers.Instance{
				Handlers: []registry.Binding{promptgen.Task.Bind(providertest.Always(step))},
				Quota:    func() []providers.QuotaWindow { return quota },
			}, nil
		},
	}.Module()
}

func used(name string, percent float64, left time.Duration) providers.QuotaWindow {
	return providers.QuotaWindow{Name: name, UsedPercent: percent, ResetsAt: time.Now().Add(left), ReportedAt: time.Now()}
}

// answersIn repeats the prompt after about so long, and holds some calls for good.
func answersIn(usual time.Duration) providertest.Step {
	var calls atomic.Int64
	return func(ctx context.Context, req promptgen.Request) (promptgen.Answer, error) {
		if req.Prompt == held {
			return providertest.Hangs()(ctx, req)
		}
		time.Sleep(usual + usual*time.Duration(calls.Add(1)*7%10)/20)
		return promptgen.Answer{Text: req.Prompt, Meta: promptgen.Meta{Model: req.Model}}, nil
	}
}

// limitedAfter has so many calls take a step, and then reports a limit.
func limitedAfter(most int64, step providertest.Step) providertest.Step {
	var calls atomic.Int64
	return func(ctx context.Context, req promptgen.Request) (promptgen.Answer, error) {
		if calls.Add(1) > most {
			return promptgen.Answer{}, fault.Limit.Errorf("the plan is used up").WithRetryAfter(4 * time.Minute)
		}
		return step(ctx, req)
	}
}

func start(t *testing.T, settings string, options ...fx.Option) (app *turnout.App, url string) {
	t.Helper()
	source := config.Merge(
		config.YAML(settings),
		config.Set("gateway.listen", "127.0.0.1:0"),
		config.Set("limits.spendFile", filepath.Join(t.TempDir(), "spend.json")),
	)
	var server *gateway.Server
	app, err := turnout.Start(t.Context(), source, gateway.Module, gateway.Listen, fx.Populate(&server), fx.Options(options...))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, app.Stop(context.Background())) })
	return app, "http://" + server.Addr().String() + "/"
}
