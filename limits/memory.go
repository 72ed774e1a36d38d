package limits

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

// leastWait is a verdict's wait when the store cannot tell how long it will be.
const leastWait = time.Millisecond

// Memory is the [Store] of a single process. The zero value is ready, and keeps
// its budgets only in memory.
type Memory struct {
	mu     sync.Mutex
	ledger ledger
	lanes  map[string]*sharedLane
	rates  map[string]window
	rests  map[string]storedRest
}

type sharedLane struct {
	leases map[string]time.Time // by id, when each ends
	turns  []turn               // in the order of arrival
}

type turn struct {
	replica string
	ends    time.Time
	// forRate holds up all behind it, or small calls would starve a large one.
	forRate bool
}

type storedRest struct {
	SharedRest
	ends time.Time
}

func (m *Memory) lock() (unlock func()) {
	m.mu.Lock()
	if m.lanes == nil {
		m.lanes, m.rates, m.rests = map[string]*sharedLane{}, map[string]window{}, map[string]storedRest{}
	}
	return m.mu.Unlock
}

func (m *Memory) lane(name string) *sharedLane {
	if m.lanes[name] == nil {
		m.lanes[name] = &sharedLane{leases: map[string]time.Time{}}
	}
	return m.lanes[name]
}

// Admit takes all that a ticket asks for, or nothing.
func (m *Memory) Admit(_ context.Context, ticket Ticket) (Verdict, error) {
	defer m.lock()()
	now := time.Now()
	maps.DeleteFunc(m.rests, func(_ string, rest storedRest) bool { return !rest.ends.After(now) })
	for _, key := range ticket.Rests {
		if rest, ok := m.rests[key]; ok {
			rest.Left = rest.ends.Sub(now)
			return Verdict{Rest: &rest.SharedRest}, nil
		}
	}

	lane := m.lane(ticket.Lane)
	var rateWait time.Duration
	for _, rate := range ticket.Rates {
		rateWait = max(rateWait, m.rates[rate.Key].wait(rate, now))
	}
	verdict := Verdict{Second: now.Unix(), Wait: max(rateWait, lane.wait(ticket, now))}
	var err error
	verdict.Spent, verdict.OverBudget, err = m.ledger.reserve(ticket.Budgets, verdict.Wait == 0)
	switch {
	case err != nil || verdict.OverBudget != "":
		return Verdict{OverBudget: verdict.OverBudget}, err
	case verdict.Wait > 0:
		lane.keepTurn(ticket.Replica, rateWait > 0, now)
		return Verdict{Wait: verdict.Wait}, nil
	}

	lane.turns = slices.DeleteFunc(lane.turns, func(t turn) bool { return t.replica == ticket.Replica })
	if ticket.Concurrency > 0 {
		lane.leases[ticket.ID] = now.Add(ticket.Length)
	}
	for _, rate := range ticket.Rates {
		m.rates[rate.Key] = m.rates[rate.Key].add(verdict.Second, rate.Amount)
	}
	return verdict, nil
}

// wait is 0 if the lane has a slot free beyond one for each replica ahead.
func (l *sharedLane) wait(ticket Ticket, now time.Time) time.Duration {
	maps.DeleteFunc(l.leases, func(_ string, ends time.Time) bool { return !ends.After(now) })
	l.turns = slices.DeleteFunc(l.turns, func(t turn) bool { return !t.ends.After(now) })
	ahead := l.turns[:l.position(ticket.Replica)]
	isFull := ticket.Concurrency > 0 && len(l.leases)+len(ahead) >= ticket.Concurrency
	if isFull || slices.ContainsFunc(ahead, func(t turn) bool { return t.forRate }) {
		return leastWait
	}
	return 0
}

// position is the end of the line for a replica that is not in it.
func (l *sharedLane) position(replica string) int {
	if position := slices.IndexFunc(l.turns, func(t turn) bool { return t.replica == replica }); position >= 0 {
		return position
	}
	return len(l.turns)
}

func (l *sharedLane) keepTurn(replica string, forRate bool, now time.Time) {
	position := l.position(replica)
	if position == len(l.turns) {
		l.turns = append(l.turns, turn{replica: replica})
	}
	kept := &l.turns[position]
	kept.ends, kept.forRate = now.Add(TurnLife), kept.forRate || forRate
}

// Settle ends a lease, and corrects what was reserved.
func (m *Memory) Settle(_ context.Context, settlement Settlement) error {
	defer m.lock()()
	delete(m.lane(settlement.Lane).leases, settlement.ID)
	for _, rate := range settlement.Rates {
		m.rates[rate.Key].correct(settlement.Second, rate.Amount)
	}
	if rest := settlement.Rest; rest != nil {
		if ends := time.Now().Add(rest.Left); ends.After(m.rests[rest.Key].ends) {
			m.rests[rest.Key] = storedRest{*rest, ends}
		}
	}
	return m.ledger.correct(settlement.Budgets)
}

// Renew has the leases last for another length.
func (m *Memory) Renew(_ context.Context, leases []Lease, length time.Duration) error {
	defer m.lock()()
	for _, lease := range leases {
		m.lane(lease.Lane).leases[lease.ID] = time.Now().Add(length)
	}
	return nil
}

// Spent returns the count of each budget.
func (m *Memory) Spent(_ context.Context, keys []string) ([]int64, error) {
	defer m.lock()()
	return m.ledger.spent(keys)
}

// keepSpendIn keeps the budgets' counts in a file, or in memory if path is empty.
func (m *Memory) keepSpendIn(path string) {
	defer m.lock()()
	m.ledger.path = path
}
