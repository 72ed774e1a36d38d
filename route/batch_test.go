package route_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/registry"
	"github.com/turnout-go/turnout/route"
)

func TestPersistRetriesATimeoutUnlessTheChainMovesOn(t *testing.T) {
	for calls, movesOn := range map[int][]fault.Reason{3: nil, 1: {fault.Timeout}} {
		withRig(t, func(t *testing.T, r *rig) {
			r.follow(route.Policy{DefaultProvider: "a", Fallback: []string{"b"}, FallbackOn: movesOn})
			r.a.handle = fails(fault.Timeout)
			_, err := r.call(t.Context(), "hi", route.Persist())
			assert.Equal(t, movesOn == nil, err != nil)
			assert.EqualValues(t, calls, r.a.calls.Load())
		})
	}
}

type ledger struct {
	refusal           error
	reserved, settled int
}

func (l *ledger) Reserve(context.Context, registry.Cost) error {
	l.reserved++
	return l.refusal
}

func (l *ledger) Settle(_, _ registry.Cost) { l.settled++ }

func TestAPayerSettlesEachAttemptThatItAllows(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.a.handle = fails(fault.Outage)
		payer := &ledger{}
		_, err := r.call(t.Context(), "hi", route.PaidBy(payer))
		require.NoError(t, err)
		assert.Equal(t, &ledger{reserved: 2, settled: 2}, payer)

		payer.refusal = fault.Budget
		_, err = r.call(t.Context(), "hi", route.PaidBy(payer))
		require.ErrorIs(t, err, fault.Budget)
		assert.Equal(t, 2, payer.settled)
		assert.EqualValues(t, 1, r.a.calls.Load())
	})
}

func TestStepsWritesOutPools(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.follow(route.Policy{DefaultProvider: "all/small", Fallback: []string{"b"}, Pools: map[string]route.Pool{"all": {Members: []string{"a", "b"}}}})
		task := talk
		task.WithModel = func(_, model string) string { return model }
		steps, err := route.Steps(r.Router, task)
		require.NoError(t, err)
		assert.Equal(t, [][]string{{"a/small", "b/small"}, {"b"}}, steps)

		_, err = route.Steps(r.Router, task, route.Via("nobody"))
		assert.ErrorContains(t, err, "nobody")
	})
}
