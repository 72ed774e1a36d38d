// Package storetest checks that a [limits.Store] keeps to its contract.
package storetest

import (
	"crypto/rand"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/limits"
)

const (
	laneName = "task/provider"
	patience = 30 * time.Second
	poll     = 10 * time.Millisecond
)

// Run tests each rule on a store of its own, which open returns empty.
func Run(t *testing.T, open func(*testing.T) limits.Store) {
	for name, rule := range rules() {
		t.Run(name, func(t *testing.T) { rule(subject{t, open(t)}) })
	}
}

// A subject is a store under test.
type subject struct {
	*testing.T
	store limits.Store
}

func ticket(replica string, concurrency int) limits.Ticket {
	lease := limits.Lease{Lane: laneName, ID: rand.Text()}
	return limits.Ticket{Lease: lease, Replica: replica, Concurrency: concurrency, Length: time.Hour}
}

func meter(key string, amount, limit int64) []limits.Meter {
	return []limits.Meter{{Key: key, Amount: amount, Limit: limit, Keep: time.Hour}}
}

func rated(replica string, amount int64) limits.Ticket {
	return limits.Ticket{Lease: limits.Lease{Lane: laneName}, Replica: replica, Rates: meter("rate", amount, 10)}
}

func budgeted(amount, limit int64) limits.Ticket {
	return limits.Ticket{Lease: limits.Lease{Lane: laneName}, Budgets: meter("budget", amount, limit)}
}

func (s subject) ask(ticket limits.Ticket) limits.Verdict {
	verdict, err := s.store.Admit(s.Context(), ticket)
	if err != nil {
		s.Errorf("Admit: %v", err) // Not Fatal: any goroutine may ask.
	}
	return verdict
}

func (s subject) admits(ticket limits.Ticket) bool { return s.ask(ticket).Admitted() }

func (s subject) settle(settlement limits.Settlement) {
	require.NoError(s, s.store.Settle(s.Context(), settlement))
}

func (s subject) spent() int64 {
	spent, err := s.store.Spent(s.Context(), []string{"budget", "unused"})
	require.NoError(s, err)
	require.Len(s, spent, 2)
	assert.Zero(s, spent[1])
	return spent[0]
}

func (s subject) admitsInTheEnd(ticket limits.Ticket) {
	s.Helper()
	assert.Eventually(s, func() bool { return s.admits(ticket) }, patience, poll)
}

// keepsTurn checks a ticket against a turn that began at since, unless a slow
// machine has let that lapse.
func (s subject) keepsTurn(since time.Time, overtaker limits.Ticket) {
	s.Helper()
	overtook := s.admits(overtaker)
	assert.False(s, overtook && time.Since(since) < limits.TurnLife, "a replica that waits was overtaken")
}

// race returns how many of twenty tickets are admitted at once.
func (s subject) race(next func() limits.Ticket) int {
	var admitted atomic.Int64
	var asking sync.WaitGroup
	for range 20 {
		asking.Go(func() {
			if s.admits(next()) {
				admitted.Add(1)
			}
		})
	}
	asking.Wait()
	return int(admitted.Load())
}
