package event_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"

	"github.com/turnout-go/turnout/event"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func Example() {
	var bus event.Bus
	bus.Observe(func(_ context.Context, e event.Event) {
		if fallback, ok := e.(event.Fallback); ok {
			fmt.Println(fallback.From, "to", fallback.To)
		}
	})
	bus.Observe(func(_ context.Context, e event.Event) { fmt.Printf("%T\n", e) })

	bus.Publish(context.Background(), event.Fallback{From: "claude", To: "codex"})
	// Output:
	// claude to codex
	// event.Fallback
}

func TestABusWithNoObserverDropsEvents(t *testing.T) {
	for _, bus := range []*event.Bus{nil, {}} {
		bus.Publish(t.Context(), event.StoreUp{})
		assert.False(t, bus.Observed())
	}
}

func TestNoObserverIsLostWhileEventsFlow(t *testing.T) {
	var bus event.Bus
	var seen atomic.Int64
	var adding sync.WaitGroup
	for range 20 {
		adding.Go(func() {
			bus.Observe(func(context.Context, event.Event) { seen.Add(1) })
			bus.Publish(t.Context(), event.StoreUp{})
		})
	}
	adding.Wait()

	seen.Store(0)
	bus.Publish(t.Context(), event.StoreUp{})
	assert.EqualValues(t, 20, seen.Load())
}
