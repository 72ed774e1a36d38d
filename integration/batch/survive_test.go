//go:build linux

package batch

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// checkRun holds a run to calling only what was not done, and to losing only what
// was in flight. It returns what is done after it, and how many calls were lost.
func checkRun(p *project, before map[string]bool, run func()) (after map[string]bool, lost int) {
	asked := p.askedDuring(run)
	after = p.done()
	for _, id := range asked {
		require.False(p.t, before[id], "%s was done already", id)
		if !after[id] {
			lost++
		}
	}
	require.LessOrEqual(p.t, lost, concurrency)
	require.Len(p.t, after, len(before)+len(asked)-lost)
	return after, lost
}

func finish(p *project, done map[string]bool) {
	done, _ = checkRun(p, done, func() { require.NoError(p.t, p.command(":", "run").Run()) })
	assert.Len(p.t, done, items)
}

func TestKilledAtFiftyMomentsItRepeatsOnlyCallsInFlight(t *testing.T) {
	p := newProject(t)
	random := rand.New(rand.NewPCG(7, 7))
	var done map[string]bool
	repeated := 0
	for kill := range 50 {
		var lost int
		done, lost = checkRun(p, done, func() {
			run := p.command(":", "run")
			require.NoError(t, run.Start())
			// Every third is early, as while the journal is made or recovered.
			if calls := 1 + random.IntN(24); kill%3 != 0 {
				require.Eventually(t, func() bool { return p.calls() >= calls }, time.Minute, time.Millisecond)
				time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
			} else {
				time.Sleep(time.Duration(random.IntN(40)) * time.Millisecond)
			}
			require.NoError(t, run.Process.Kill())
			require.ErrorContains(t, run.Wait(), "killed")
		})
		repeated += lost
	}
	t.Logf("%d of %d were done after the kills, and %d calls are repeated", len(done), items, repeated)
	finish(p, done)
}

func TestWhenTheJournalCannotGrowTheRunPausesAndGoesOnLater(t *testing.T) {
	p := newProject(t)
	done, _ := checkRun(p, nil, func() {
		run := p.command("ulimit -f 400", "run")
		output, _ := run.CombinedOutput()
		assert.Equal(t, 4, run.ProcessState.ExitCode())
		assert.Contains(t, string(output), "a result cannot be kept")
	})
	require.NotEmpty(t, done)
	finish(p, done)
}
