package promptgen_test

import (
	"context"
	"iter"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/limits"
	"github.com/turnout-go/turnout/promptgen"
)

func TestEachRangeMakesOneCall(t *testing.T) {
	withStreams(t, "and none is made before", func(t *testing.T, r *streamRig) {
		events := r.Stream(t.Context(), hi)
		synctest.Wait()
		assert.Empty(t, r.calls)
		assert.Zero(t, r.laneA().InFlight)

		for range 2 {
			assert.Equal(t, "start:a one two done:a", transcript(t, events))
		}
		assert.Equal(t, "aa", r.calls)
	})
}

func TestEveryWayToLeaveAStreamFreesItsSlot(t *testing.T) {
	type stream = iter.Seq2[promptgen.Event, error]
	lastError := func(events stream, each func()) (last error) {
		for _, last = range events {
			each()
		}
		return last
	}
	for name, leave := range map[string]func(*testing.T, stream, context.CancelFunc){
		"break": func(t *testing.T, events stream, _ context.CancelFunc) {
			for _, err := range events {
				require.NoError(t, err)
				break
			}
		},
		"panic": func(t *testing.T, events stream, _ context.CancelFunc) {
			assert.PanicsWithValue(t, "oops", func() { _ = lastError(events, func() { panic("oops") }) })
		},
		"cancel": func(t *testing.T, events stream, cancel context.CancelFunc) {
			assert.Equal(t, context.Canceled, lastError(events, cancel))
		},
		"deadline": func(t *testing.T, events stream, _ context.CancelFunc) {
			assert.Equal(t, context.DeadlineExceeded, lastError(events, func() {}))
		},
		"a pull that is cancelled and abandoned": func(t *testing.T, events stream, cancel context.CancelFunc) {
			next, stop := iter.Pull2(events)
			t.Cleanup(stop)
			_, err, _ := next()
			require.NoError(t, err)
			cancel()
			synctest.Wait()
		},
	} {
		withStreams(t, name, func(t *testing.T, r *streamRig) {
			r.lanes.Configure(limits.Config{Defaults: limits.LaneConfig{Concurrency: 1, Queue: new(0), BreakerThreshold: 1}}, nil)
			r.a = stalls("one")
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()

			leave(t, r.Stream(ctx, hi), cancel)

			assert.Zero(t, r.laneA().InFlight)
			r.a = answers("next")
			assert.Equal(t, "start:a next done:a", transcript(t, r.Stream(t.Context(), hi)))
		})
	}
}

func TestAStreamHoldsItsSlotUntilTheHandlerHasStopped(t *testing.T) {
	withStreams(t, "after a break", func(t *testing.T, r *streamRig) {
		r.a = func(ctx context.Context, req promptgen.Request) (promptgen.Answer, error) {
			req.Emit("one")
			require.Error(t, ctx.Err())
			synctest.Wait()
			assert.Equal(t, 1, r.laneA().InFlight)
			return promptgen.Answer{}, ctx.Err()
		}
		for _, err := range r.Stream(t.Context(), hi) {
			require.NoError(t, err)
			break
		}
		assert.Equal(t, "a", r.calls)
	})
}
