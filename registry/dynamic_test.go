package registry_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/registry"
)

type order struct {
	Cups int `json:"cups"`
}

type receipt int

func (r receipt) LogValue() slog.Value { return slog.IntValue(int(r)) }

type barista struct{}

func (barista) Handle(_ context.Context, in order) (receipt, error) {
	return receipt(in.Cups * 10), nil
}
func (barista) Estimate(in order) (registry.Cost, error) { return registry.Cost{Tokens: in.Cups}, nil }

func byName(t *testing.T, binding registry.Binding) (registry.Task[registry.Dynamic, registry.Dynamic], registry.Handler[registry.Dynamic, registry.Dynamic]) {
	t.Helper()
	var r registry.Registry
	require.NoError(t, r.Register("a", binding))
	task, err := r.Task(binding.Task())
	require.NoError(t, err)
	handler, err := registry.Lookup(&r, task, "a")
	require.NoError(t, err)
	return task, handler
}

func TestATaskByNameRunsEveryTypedStep(t *testing.T) {
	task, handler := byName(t, registry.Task[order, receipt]{
		Name:    "brew",
		Prepare: func(in order) (order, error) { return order{in.Cups + 1}, nil },
		Wrap:    func(registry.Handler[order, receipt]) registry.Handler[order, receipt] { return tipped{} },
		Finish:  func(in order, out receipt) (receipt, error) { return out + receipt(in.Cups), nil },
		Meter:   func(out receipt) registry.Cost { return registry.Cost{USD: float64(out)} },
	}.Bind(barista{}))

	in, err := task.Prepare(registry.FromJSON([]byte(`{"cups": 1} `)))
	require.NoError(t, err)
	estimate, err := registry.Estimate(handler, in)
	require.NoError(t, err)
	assert.Equal(t, registry.Cost{Tokens: 2}, estimate)

	out, err := handler.Handle(t.Context(), in)
	require.NoError(t, err)
	assert.Equal(t, registry.Cost{USD: 120}, task.Meter(out))
	out, err = task.Finish(in, out)
	require.NoError(t, err)
	encoded, err := json.Marshal(out)
	require.NoError(t, err)
	assert.Equal(t, "122", string(encoded))

	assert.Equal(t, "122", out.LogValue().Resolve().String())
	assert.Empty(t, in.LogValue().Group(), "a value that does not describe itself stays out of logs")
}

func TestInputByNameIsDecodedStrictly(t *testing.T) {
	task, _ := byName(t, registry.Task[order, receipt]{Name: "brew"}.Bind(barista{}))
	for _, input := range []string{``, `{`, `{"mugs":1}`, `{"cups":"1"}`, `{"cups":1}}`} {
		_, err := task.Prepare(registry.FromJSON([]byte(input)))
		require.ErrorIs(t, err, fault.Invalid, input)
	}
}

func TestAHandlerWithNoEstimateHasAnUnknownCost(t *testing.T) {
	task, handler := byName(t, counter)
	in, err := task.Prepare(registry.FromJSON([]byte(`"abc"`)))
	require.NoError(t, err)

	cost, err := registry.Estimate(handler, in)
	require.NoError(t, err)
	assert.True(t, cost.Unknown)
}

type tipped struct{ barista }

func (t tipped) Handle(ctx context.Context, in order) (receipt, error) {
	out, err := t.barista.Handle(ctx, in)
	return out + 100, err
}
