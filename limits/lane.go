package limits

import (
	"context"

	"github.com/turnout-go/turnout/fault"
)

// Lane admits the calls of one task on one provider, first in, first out.
type Lane struct {
	name    string
	account *account

	// Guarded by account.mu.
	config   LaneConfig
	inFlight int
	queue    queue
	breaker  gate
	failures int
}

// Demand is what a call asks of a lane.
type Demand struct {
	// Model is the backend's name for the call's model, if it is known.
	Model string
}

// Slot is a call's place in a lane. It belongs to that one call.
type Slot struct {
	lane   *Lane
	demand Demand

	// Guarded by lane.account.mu.
	held bool
	// underWay marks a call that gave its slot back for a while. It has passed
	// the gates already, and a full queue does not refuse it.
	underWay bool
}

// Acquire waits for a slot, which the caller must end with [Slot.Release].
//
// It fails with ctx's error, with [fault.Busy] if the queue is full or the
// wait too long, and with [fault.Unavailable] if the provider is resting or
// begins to while the call waits.
func (l *Lane) Acquire(ctx context.Context, demand Demand) (*Slot, error) {
	slot := &Slot{lane: l, demand: demand}
	if err := l.enter(ctx, slot); err != nil {
		return nil, err
	}
	return slot, nil
}

// Release ends the call, and tells the lane how it went: nil for a success.
// Only a limit, a lost login, an outage or a timeout counts against the
// provider. Releasing twice does nothing.
func (s *Slot) Release(result error) {
	lane := s.lane
	lane.account.mu.Lock()
	defer lane.account.mu.Unlock()

	if !s.held && !s.underWay {
		return
	}
	s.underWay = false
	lane.leaveGates(s, result == nil)
	lane.record(fault.Of(result), s.demand)
	lane.vacate(s)
}

// Suspend gives the slot back while its call waits for something else, such as
// another call on the same lane.
func (s *Slot) Suspend() {
	lane := s.lane
	lane.account.mu.Lock()
	defer lane.account.mu.Unlock()

	if s.held {
		s.underWay = true
		lane.leaveGates(s, false)
		lane.vacate(s)
	}
}

// Resume waits to take back a slot after [Slot.Suspend]. Only ctx can fail it.
func (s *Slot) Resume(ctx context.Context) error {
	s.lane.account.mu.Lock()
	suspended := s.underWay && !s.held
	s.lane.account.mu.Unlock()
	if !suspended {
		return nil
	}
	return s.lane.enter(ctx, s)
}

func (l *Lane) enter(ctx context.Context, slot *Slot) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	waiter, err := l.admitOrQueue(slot)
	if waiter == nil {
		return err
	}
	return l.wait(ctx, waiter)
}

// admitOrQueue returns a waiter if the call has to wait, and else its verdict.
func (l *Lane) admitOrQueue(slot *Slot) (*waiter, error) {
	l.account.mu.Lock()
	defer l.account.mu.Unlock()

	if err := l.refusal(slot); err != nil {
		return nil, err
	}
	// Whenever a slot is free the queue is empty, so this overtakes no one.
	if l.inFlight < l.config.Concurrency {
		l.occupy(slot)
		return nil, nil
	}
	if slot.underWay {
		return l.queue.push(slot, 0), nil
	}
	if l.queue.length >= *l.config.Queue {
		return nil, fault.Busy.Errorf("the queue of lane %s is full at %d", l.name, l.queue.length).
			WithFix("try later, or raise its concurrency or queue")
	}
	return l.queue.push(slot, l.config.MaxWait), nil
}

func (l *Lane) occupy(slot *Slot) {
	l.inFlight++
	slot.held = true
	if slot.underWay {
		return
	}
	for _, gate := range l.gates(slot) {
		gate.pass(slot)
	}
}

func (l *Lane) vacate(slot *Slot) {
	if slot.held {
		slot.held = false
		l.inFlight--
	}
	l.admitWaiters()
}

func (l *Lane) configure(config LaneConfig) {
	l.account.mu.Lock()
	defer l.account.mu.Unlock()

	l.config = config
	l.admitWaiters()
}
