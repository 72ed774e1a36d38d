package limits

import (
	"context"
	"time"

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

// Acquire waits until slot has a place in the lane. The caller must then end it
// with [Slot.Release].
//
// It fails with ctx's error, with [fault.Busy] if the queue is full or the
// wait too long, and with [fault.Unavailable] if the provider is resting or
// begins to while the call waits.
func (l *Lane) Acquire(ctx context.Context, slot *Slot) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	slot.lane = l
	waiter, err := l.admitOrQueue(slot)
	if waiter == nil {
		return err
	}
	queued := time.Now()
	err = l.wait(ctx, waiter)
	slot.waited = time.Since(queued)
	return err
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
	if l.queue.length >= *l.config.Queue {
		return nil, fault.Busy.Errorf("the queue of lane %s is full at %d", l.name, l.queue.length).
			WithFix("try later, or raise its concurrency or queue")
	}
	return l.queue.push(slot, l.config.MaxWait), nil
}

func (l *Lane) occupy(slot *Slot) {
	l.inFlight++
	slot.held = true
	if !slot.underWay {
		l.passGates(slot)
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
