package limits

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turnout-go/turnout/event"
)

const (
	defaultLease  = 15 * time.Second
	shortestLease = 300 * time.Millisecond
	// storePatience bounds one round trip, and downPause is how long calls then do
	// without the store, so that they do not each wait for it.
	storePatience = time.Second
	downPause     = time.Second
)

// A desk takes the lanes' business to the shared store, or to this process's own
// while there is none.
type desk struct {
	local  Memory
	shared atomic.Pointer[sharing]
}

type sharing struct {
	store   Store
	replica string
	length  time.Duration
	events  *event.Bus

	mu      sync.Mutex
	leases  map[Lease]struct{}
	floors  map[string]floor
	downFor error
	retryAt time.Time
}

// A floor is the last count of a budget that this process has seen.
type floor struct {
	count int64
	keep  time.Time
}

// Share holds the lanes' concurrency, rates, rests and budgets in store, with all
// other processes that do, until the returned function is called. lease is how
// long the slots of one that dies stay taken, and 0 means 15 seconds.
func (l *Lanes) Share(store Store, lease time.Duration, events *event.Bus) (stop func()) {
	s := &sharing{
		store: store, replica: rand.Text(), length: max(cmp.Or(lease, defaultLease), shortestLease), events: events,
		leases: map[Lease]struct{}{}, floors: map[string]floor{},
	}
	l.desk.shared.Store(s)

	ctx, cancel := context.WithCancel(context.Background())
	var renewing sync.WaitGroup
	renewing.Go(func() { s.keepLeases(ctx) })
	return func() {
		cancel()
		renewing.Wait()
	}
}

func (d *desk) isShared() bool { return d.shared.Load() != nil }

func (d *desk) budgetStore() Store {
	if s := d.shared.Load(); s != nil {
		return s.store
	}
	return &d.local
}

// admit returns the store that decided. It fails only for a ticket with budgets,
// which no other store can count.
func (d *desk) admit(ctx context.Context, ticket Ticket) (Verdict, Store, error) {
	s := d.shared.Load()
	if s == nil {
		verdict, err := d.local.Admit(ctx, ticket)
		return verdict, &d.local, err
	}
	verdict, err := s.admit(ctx, ticket)
	store := s.store
	if err != nil && len(ticket.Budgets) == 0 {
		// The lane itself holds this process to its concurrency.
		ticket.Concurrency, store = 0, &d.local
		verdict, err = store.Admit(ctx, ticket)
	}
	if err == nil && verdict.Rest == nil && verdict.OverBudget == "" && verdict.Wait == 0 {
		s.update(func() { s.leases[ticket.Lease] = struct{}{} })
	}
	return verdict, store, err
}

// settle leaves a reservation standing if it fails, which errs on the safe side.
func (d *desk) settle(store Store, settlement Settlement) {
	s := d.shared.Load()
	if s == nil || store != s.store {
		// The lanes keep this process's own rests.
		own := settlement
		own.Rest = nil
		_ = d.local.Settle(context.Background(), own)
		settlement = Settlement{Lease: settlement.Lease, Rest: settlement.Rest}
	}
	if s == nil {
		return
	}
	s.update(func() {
		delete(s.leases, settlement.Lease)
		s.applyFloors(settlement.Budgets)
	})
	_ = s.trip(context.Background(), func(ctx context.Context) error { return s.store.Settle(ctx, settlement) })
	s.update(func() {
		for _, budget := range settlement.Budgets {
			s.floors[budget.Key] = floor{s.floors[budget.Key].count + budget.Amount, time.Now().Add(budget.Keep)}
		}
	})
}

func (s *sharing) admit(ctx context.Context, ticket Ticket) (verdict Verdict, err error) {
	ticket.Replica, ticket.Length = s.replica, s.length
	s.update(func() { s.applyFloors(ticket.Budgets) })
	err = s.trip(ctx, func(ctx context.Context) (err error) {
		verdict, err = s.store.Admit(ctx, ticket)
		return err
	})
	s.update(func() {
		for i, count := range verdict.Spent {
			s.floors[ticket.Budgets[i].Key] = floor{count, time.Now().Add(ticket.Budgets[i].Keep)}
		}
	})
	return verdict, err
}

func (s *sharing) applyFloors(budgets []Meter) {
	for i, budget := range budgets {
		budgets[i].Floor = max(s.floors[budget.Key].count, 0)
	}
}

// trip makes one round trip, unless the store has just failed. The caller's
// cancel does not cut it short, which would leave its outcome unknown.
func (s *sharing) trip(ctx context.Context, ask func(context.Context) error) (err error) {
	s.update(func() {
		if s.downFor != nil && time.Now().Before(s.retryAt) {
			err = s.downFor
		} else if s.downFor != nil {
			s.retryAt = time.Now().Add(storePatience) // Only this call finds out.
		}
	})
	if err != nil {
		return err
	}
	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), storePatience)
	defer cancel()
	err = ask(brief)

	var wasDown bool
	s.update(func() { wasDown, s.downFor, s.retryAt = s.downFor != nil, err, time.Now().Add(downPause) })
	switch {
	case err != nil && !wasDown:
		s.events.Publish(ctx, event.StoreDown{Err: err})
	case err == nil && wasDown:
		s.events.Publish(ctx, event.StoreUp{})
	}
	return err
}

func (s *sharing) keepLeases(ctx context.Context) {
	ticks := time.NewTicker(s.length / 3)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
			s.renew(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (s *sharing) renew(ctx context.Context) {
	var leases []Lease
	s.update(func() {
		leases = slices.Collect(maps.Keys(s.leases))
		maps.DeleteFunc(s.floors, func(_ string, f floor) bool { return time.Now().After(f.keep) })
	})
	if len(leases) == 0 || s.trip(ctx, func(ctx context.Context) error { return s.store.Renew(ctx, leases, s.length) }) != nil {
		return
	}
	// One that ended meanwhile may have just been made anew.
	s.update(func() {
		leases = slices.DeleteFunc(leases, func(lease Lease) bool {
			_, live := s.leases[lease]
			return live
		})
	})
	if len(leases) > 0 {
		_ = s.trip(ctx, func(ctx context.Context) error { return s.store.Renew(ctx, leases, 0) })
	}
}

func (s *sharing) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}
