package route_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/limits"
)

func TestEveryWayToEndACallFreesItsSlot(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *rig){
		"cancel": func(t *testing.T, r *rig) {
			ctx, cancel := context.WithCancel(t.Context())
			done := r.begin(ctx, "hi")
			cancel()
			assert.Equal(t, context.Canceled, <-done)
		},
		"deadline": func(t *testing.T, r *rig) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			assert.Equal(t, context.DeadlineExceeded, <-r.begin(ctx, "hi"))
		},
		"bad request": func(t *testing.T, r *rig) {
			r.a.handle = fails(fault.Terminal.Errorf("status 400"))
			require.ErrorIs(t, <-r.begin(t.Context(), "hi"), fault.Terminal)
		},
		"panic": func(t *testing.T, r *rig) {
			r.a.handle = func(context.Context, string) (string, error) { panic("bug") }
			assert.PanicsWithValue(t, "bug", func() { _, _ = r.call(t.Context(), "hi") })
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.limit(limits.LaneConfig{Concurrency: 1, Queue: new(0), BreakerThreshold: 1})
				r.a.handle = takes(time.Hour)
				end(t, r)

				assert.Zero(t, r.laneA().InFlight)
				r.a.handle = answers
				assert.Equal(t, "a", r.answerer(t, "hi"))
				require.NoError(t, r.Drain(t.Context()))
			})
		})
	}
}

func TestARefusedCallLeavesNoMarkOnTheLane(t *testing.T) {
	for name, config := range map[string]limits.LaneConfig{
		"full queue": {Concurrency: 1, BreakerThreshold: 1, Queue: new(0)},
		"long wait":  {Concurrency: 1, BreakerThreshold: 1, MaxWait: time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.limit(config)
				r.a.handle = takes(time.Minute)
				held := r.begin(t.Context(), "first")

				require.ErrorIs(t, <-r.begin(t.Context(), "second"), fault.Busy)
				require.NoError(t, <-held)
				assert.Equal(t, "a", r.answerer(t, "third"))
			})
		})
	}
}

func TestCallersDeadlinesLeaveTheBreakerClosed(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.a.handle = takes(200 * time.Millisecond)
		for range 20 {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
			assert.Equal(t, context.DeadlineExceeded, <-r.begin(ctx, "hi"))
			cancel()
		}

		assert.Equal(t, limits.Closed, r.laneA().Breaker)
		assert.Zero(t, r.b.calls.Load())
	})
}

func TestAnOpenBreakerSendsCallsStraightToTheFallback(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.a.handle = fails(fault.Outage)
		for range 20 {
			assert.Equal(t, "b", r.answerer(t, "hi"))
		}
		assert.EqualValues(t, 5, r.a.calls.Load())
	})
}

func TestTheLongerOfTwoRestsHoldsInEitherOrder(t *testing.T) {
	for _, waits := range [][]time.Duration{{time.Second, 30 * time.Second}, {30 * time.Second, time.Second}} {
		withRig(t, func(t *testing.T, r *rig) {
			replies := make(chan error)
			r.a.handle = func(context.Context, string) (string, error) { return "", <-replies }
			first, second := r.begin(t.Context(), "hi"), r.begin(t.Context(), "hi")
			for _, wait := range waits {
				replies <- limited(wait)
				synctest.Wait()
			}
			require.NoError(t, errors.Join(<-first, <-second))
			r.a.handle = answers

			time.Sleep(5 * time.Second)
			assert.Equal(t, "b", r.answerer(t, "hi"))
			time.Sleep(25 * time.Second)
			assert.Equal(t, "a", r.answerer(t, "hi"))
		})
	}
}

func TestAProbeRestoresAProviderBeforeAFarReset(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.a.handle = fails(limited(561635 * time.Second))
		assert.Equal(t, "b", r.answerer(t, "hi"))
		r.a.handle = answers

		time.Sleep(4 * time.Minute)
		assert.Equal(t, "b", r.answerer(t, "hi"))
		time.Sleep(time.Minute)
		assert.Equal(t, "a", r.answerer(t, "hi"))
		assert.Empty(t, r.laneA().Rests)
	})
}

func TestALimitRestsTheAccountOrOnlyItsModel(t *testing.T) {
	for modelOnly, otherModelGoesTo := range map[bool]string{false: "b", true: "a"} {
		withRig(t, func(t *testing.T, r *rig) {
			limit := limited(time.Minute)
			limit.ModelOnly = modelOnly
			r.a.handle = fails(limit)
			r.answerer(t, "large")
			r.a.handle = answers

			assert.Equal(t, "b", r.answerer(t, "large"))
			assert.Equal(t, otherModelGoesTo, r.answerer(t, "small"))
		})
	}
}
