package limits

import (
	"context"
	"time"

	"github.com/turnout-go/turnout/fault"
)

// A waiter is a call in a lane's queue.
type waiter struct {
	slot    *Slot
	maxWait time.Duration
	// verdict gets nil when the slot is granted, or why it is not.
	verdict        chan error
	queued         bool
	previous, next *waiter
}

// queue is a linked list, so that a call can leave its middle at no cost.
type queue struct {
	first, last *waiter
	length      int
}

func (q *queue) push(slot *Slot, maxWait time.Duration) *waiter {
	w := &waiter{slot: slot, maxWait: maxWait, verdict: make(chan error, 1), queued: true, previous: q.last}
	if q.last == nil {
		q.first = w
	} else {
		q.last.next = w
	}
	q.last = w
	q.length++
	return w
}

func (q *queue) remove(w *waiter) {
	if w.previous == nil {
		q.first = w.next
	} else {
		w.previous.next = w.next
	}
	if w.next == nil {
		q.last = w.previous
	} else {
		w.next.previous = w.previous
	}
	w.queued, w.previous, w.next = false, nil, nil
	q.length--
}

func (l *Lane) wait(ctx context.Context, w *waiter) error {
	var tooLong <-chan time.Time
	if w.maxWait > 0 {
		timer := time.NewTimer(w.maxWait)
		defer timer.Stop()
		tooLong = timer.C
	}

	select {
	case err := <-w.verdict:
		return err
	case <-ctx.Done():
		l.giveUp(w)
		return ctx.Err()
	case <-tooLong:
		l.giveUp(w)
		return fault.Busy.Errorf("no slot in lane %s came free in %s", l.name, w.maxWait).
			WithFix("try later, or raise its concurrency or maxWait")
	}
}

// giveUp takes a waiter out, and passes on a slot that it got at that moment.
func (l *Lane) giveUp(w *waiter) {
	l.account.mu.Lock()
	defer l.account.mu.Unlock()

	if w.queued {
		l.queue.remove(w)
		return
	}
	l.leaveGates(w.slot, context.Canceled)
	l.vacate(w.slot)
}

// admitWaiters hands the free slots to the front of the queue.
func (l *Lane) admitWaiters() {
	for l.inFlight < l.config.Concurrency && l.queue.first != nil {
		w := l.queue.first
		l.queue.remove(w)
		err := l.refusal(w.slot)
		if err == nil {
			l.occupy(w.slot)
		}
		w.verdict <- err
	}
}

// turnAwayBarred ends the wait of calls that a gate now bars, so that they can
// go to another provider at once.
func (l *Lane) turnAwayBarred() {
	for w := l.queue.first; w != nil; {
		next := w.next
		if err := l.refusal(w.slot); err != nil {
			l.queue.remove(w)
			w.verdict <- err
		}
		w = next
	}
}
