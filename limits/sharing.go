package limits

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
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

// A sharing is this process's side of a shared store.
type sharing struct {
	store   Store
	replica string
	length  time.Duration
	events  *event.Bus

	mu     sync.Mutex
	leases map[Lease]struct{}
	floors map[string]floor
	// owed are the budgets' corrections that wait for the store's return.
	owed    []Settlement
	downFor error
	// changes counts the times that the store went or came back.
	changes int
	retryAt time.Time
}

// A floor is the last count of a budget that this process has seen.
type floor struct {
	count int64
	keep  time.Time
}

// Share holds the lanes' concurrency, rates, rests and budgets in store, with all
// other processes that do. lease is how long the slots of one that dies stay
// taken, and 0 means 15 seconds. Call stop when the last call has ended.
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
		s.catchUp(context.Background())
	}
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

// settle sends a correction at most once: after a failure, it may have been counted.
func (s *sharing) settle(settlement Settlement) {
	var postponed bool
	s.update(func() {
		delete(s.leases, settlement.Lease)
		s.applyFloors(settlement.Budgets)
		if postponed = s.downFor != nil && len(settlement.Budgets) > 0; postponed {
			s.owed = append(s.owed, settlement)
		}
	})
	if postponed {
		return
	}
	_ = s.trip(context.Background(), func(ctx context.Context) error { return s.store.Settle(ctx, settlement) })
	s.update(func() {
		for _, budget := range settlement.Budgets {
			s.floors[budget.Key] = floor{s.floors[budget.Key].count + budget.Amount, time.Now().Add(budget.Keep)}
		}
	})
}

// catchUp renews the leases, and settles what is owed if the store is back.
func (s *sharing) catchUp(ctx context.Context) {
	s.renew(ctx)
	var owed []Settlement
	s.update(func() { owed, s.owed = s.owed, nil })
	for _, settlement := range owed {
		settlement.Rest = nil // Its time was counted from the call's end.
		s.settle(settlement)
	}
}

func (s *sharing) applyFloors(budgets []Meter) {
	for i, budget := range budgets {
		budgets[i].Floor = max(s.floors[budget.Key].count, 0)
	}
}

// trip makes one round trip, unless the store has just failed. The caller's
// cancel does not cut it short, which would leave its outcome unknown.
func (s *sharing) trip(ctx context.Context, ask func(context.Context) error) (err error) {
	var changesBefore int
	s.update(func() {
		changesBefore = s.changes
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

	switch {
	case !s.record(err, changesBefore):
	case err != nil:
		s.events.Publish(ctx, event.StoreDown{Err: err})
	default:
		s.events.Publish(ctx, event.StoreUp{})
	}
	return err
}

// record takes a trip's outcome for the store's state, and reports whether that changed.
func (s *sharing) record(outcome error, changesBefore int) (changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.changes != changesBefore {
		return false // The trip is older than the last change.
	}
	changed = (s.downFor == nil) != (outcome == nil)
	if changed {
		s.changes++
	}
	s.downFor, s.retryAt = outcome, time.Now().Add(downPause)
	return changed
}

func (s *sharing) keepLeases(ctx context.Context) {
	ticks := time.NewTicker(s.length / 3)
	defer ticks.Stop()
	for {
		select {
		case <-ticks.C:
			s.catchUp(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (s *sharing) renew(ctx context.Context) {
	var leases []Lease
	var isDown bool
	s.update(func() {
		leases, isDown = slices.Collect(maps.Keys(s.leases)), s.downFor != nil
		maps.DeleteFunc(s.floors, func(_ string, f floor) bool { return time.Now().After(f.keep) })
	})
	// With no leases, the trip only finds out whether the store is back.
	if len(leases) == 0 && !isDown {
		return
	}
	if s.trip(ctx, func(ctx context.Context) error { return s.store.Renew(ctx, leases, s.length) }) != nil {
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
