//go:build unix

package cli_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/limits"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func TestTwoHundredCallsOnALaneOfTwoLeaveNothingBehind(t *testing.T) {
	forEachCLI(t, func(t *testing.T, p program) {
		goroutines, descriptors := goleak.IgnoreCurrent(), openDescriptors(t)
		fake := p.answering(t)
		fake.On("hang", stubborn)
		fake.Config.Timeout = 2 * time.Second
		app := clitest.Start(t, clitest.Setup{Chain: []*clitest.Fake{fake}, Lanes: limits.LaneConfig{Concurrency: 2, BreakerThreshold: 1000}})

		var calls sync.WaitGroup
		var answered atomic.Int32
		for i := range 200 {
			calls.Go(func() {
				if mixedCall(t, app, fake, i) {
					answered.Add(1)
				}
			})
		}
		calls.Wait()

		assert.Positive(t, answered.Load())
		byOthers := func(a, b clitest.Run) int { return a.Others - b.Others }
		assert.Equal(t, 2, slices.MaxFunc(fake.Runs(), byOthers).Others+1, "the most processes at once")
		for _, lane := range app.Lanes.Snapshot() {
			assert.Zero(t, lane.InFlight+lane.Waiting)
		}

		require.NoError(t, app.Stop(t.Context()))
		goleak.VerifyNone(t, goroutines)
		assert.Equal(t, descriptors, openDescriptors(t))
		_, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		assert.ErrorIs(t, err, syscall.ECHILD, "a child process is left, alive or not")
	})
}

// mixedCall makes the i-th call of the mix, and reports whether it was answered.
func mixedCall(t *testing.T, app *turnout.App, fake *clitest.Fake, i int) bool {
	hanging := promptgen.Request{Prompt: fmt.Sprint("hang ", i)}
	var err, want error
	switch {
	case i%100 == 0:
		_, err = app.PromptGen.Generate(t.Context(), hanging)
		want = fault.Timeout
	case i%20 == 1:
		err, want = cancelInFlight(t, app, fake, hanging.Prompt), context.Canceled
	case i%4 == 2:
		// These end at any point: in the queue, in the start or in the CLI.
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*5*time.Millisecond)
		defer cancel()
		_, err = app.PromptGen.Generate(ctx, hanging)
		want = context.DeadlineExceeded
	default:
		_, err = app.PromptGen.Generate(t.Context(), promptgen.Request{Prompt: "Say ok."})
	}
	// On a loaded machine any call may reach the instance's timeout first.
	if !errors.Is(err, fault.Timeout) {
		assert.ErrorIs(t, err, want, "call %d", i)
	}
	return err == nil
}

func openDescriptors(t *testing.T) int {
	t.Helper()
	// The first pipe makes the runtime open descriptors of its own.
	r, w, err := os.Pipe()
	require.NoError(t, errors.Join(err, r.Close(), w.Close()))
	entries, err := os.ReadDir("/dev/fd")
	require.NoError(t, err)
	return len(entries)
}
