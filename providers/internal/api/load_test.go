package api_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestABurstFindsTheConnectionsOfTheLast(t *testing.T) {
	const calls = 256
	forEachFormat(t, func(t *testing.T, f format) {
		var allArrived atomic.Pointer[sync.WaitGroup]
		var seen sync.Map
		var connections atomic.Int32
		h := listen(t, func(w http.ResponseWriter, r *http.Request) {
			if _, reused := seen.LoadOrStore(r.RemoteAddr, true); !reused {
				connections.Add(1)
			}
			arrived := allArrived.Load()
			arrived.Done()
			arrived.Wait()
			f.says("ok")(w, r)
		})
		app := start(t, chainOf(f.at(h.url)))
		generates := func() error { _, err := app.PromptGen.Generate(t.Context(), hi); return err }
		streams := func() error { _, err := stream(t.Context(), app, hi); return err }

		for _, call := range []func() error{generates, streams, streams, generates} {
			allArrived.Store(&sync.WaitGroup{})
			allArrived.Load().Add(calls)
			var group errgroup.Group
			for range calls {
				group.Go(call)
			}
			require.NoError(t, group.Wait())
		}
		// A busy machine may drop a few streams' connections. One burst without reuse adds 256.
		assert.Less(t, int(connections.Load()), 2*calls)
	})
}
