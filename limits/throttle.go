package limits

import (
	"cmp"
	"context"
	"time"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/registry"
)

// How often a call that the store holds back asks again. The longest is well
// within [TurnLife].
const (
	shortestPoll = 10 * time.Millisecond
	longestPoll  = 250 * time.Millisecond
)

// A throttle keeps a lane's order while the store holds it back: one call asks the
// store, and the others wait behind it in the queue.
type throttle struct {
	on     bool
	asking int
	head   *Slot
	// freed wakes the head when a call of this process ends.
	freed chan struct{}
}

func (t *throttle) holdsQueue() bool { return t.on && t.asking > 0 }

// passStore has the store admit a call that has its slot. If it fails, the slot is free.
func (l *Lane) passStore(ctx context.Context, slot *Slot) error {
	for {
		wait, err := l.ask(ctx, slot)
		if err != nil || wait == 0 {
			return l.endAsking(slot, err)
		}
		waiter, err := l.stepBack(slot, wait)
		if waiter != nil {
			if err := l.wait(ctx, waiter); err != nil {
				return err
			}
			continue
		}
		if err == nil {
			err = l.pause(ctx, wait)
		}
		if err == nil {
			err = l.barredMeanwhile(slot)
		}
		if err != nil {
			return l.endAsking(slot, err)
		}
	}
}

// ask returns how long the call must wait, or why it is refused.
func (l *Lane) ask(ctx context.Context, slot *Slot) (time.Duration, error) {
	c := slot.claim
	c.date(time.Now())
	verdict, store, err := l.desk.admit(ctx, c.ticket)
	switch {
	case err != nil:
		refusal := c.budgets[0].refusal("its count cannot be reached: %v", err)
		refusal.ProviderOnly = true // A provider that costs nothing can still serve.
		return 0, refusal.WithRetryAfter(downPause)
	case verdict.Rest != nil:
		return 0, l.joinRest(verdict.Rest, slot)
	case verdict.OverBudget != "":
		return 0, c.overBudget(verdict.OverBudget)
	case verdict.Wait == 0:
		c.store, c.second = store, verdict.Second
	}
	return verdict.Wait, nil
}

// stepBack makes the call the head, or returns its waiter if another is.
func (l *Lane) stepBack(slot *Slot, wait time.Duration) (*waiter, error) {
	l.account.mu.Lock()
	defer l.account.mu.Unlock()

	if *l.config.Queue == 0 {
		return nil, fault.Busy.Errorf("lane %s is at its limit, and has no queue", l.name).WithRetryAfter(wait)
	}
	l.throttle.on = true
	if l.throttle.head == nil || l.throttle.head == slot {
		l.throttle.head = slot
		return nil, nil
	}
	l.leaveGates(slot, context.Canceled)
	waiter := l.queue.pushFront(slot)
	l.vacate(slot)
	return waiter, nil
}

func (l *Lane) pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(min(max(wait, shortestPoll), longestPoll)):
	case <-l.throttle.freed:
	case <-ctx.Done():
		return ended(ctx)
	}
	return nil
}

// barredMeanwhile lets a call that waits for the store move on, as queued ones do.
func (l *Lane) barredMeanwhile(slot *Slot) error {
	l.account.mu.Lock()
	defer l.account.mu.Unlock()

	l.leaveGates(slot, context.Canceled)
	if err := l.refusal(slot); err != nil {
		return err
	}
	l.passGates(slot)
	return nil
}

func (l *Lane) endAsking(slot *Slot, refusal error) error {
	l.account.mu.Lock()
	defer l.account.mu.Unlock()

	if refusal != nil {
		l.leaveGates(slot, context.Canceled)
		l.vacate(slot)
		return refusal
	}
	l.stopAsking(slot)
	l.admitWaiters()
	return nil
}

func (l *Lane) stopAsking(slot *Slot) {
	if slot.claim == nil || !slot.claim.asking {
		return
	}
	slot.claim.asking = false
	l.throttle.asking--
	if l.throttle.head == slot {
		l.throttle.head = nil
	}
	l.throttle.on = l.throttle.on && (l.throttle.asking > 0 || l.queue.length() > 0)
}

// joinRest takes on a rest that another replica has found.
func (l *Lane) joinRest(rest *SharedRest, slot *Slot) error {
	cause := rest.Reason.Errorf("another replica reported it as %s", rest.Reason).WithRetryAfter(rest.Left)
	cause.ModelOnly = rest.Key != l.restKey(false, "")

	l.account.mu.Lock()
	defer l.account.mu.Unlock()
	l.account.bar(cause, slot.Model, rest.Left, true, l.config)
	return cause
}

// settle ends a claim in the store, before the lane's next call asks for its place.
func (l *Lane) settle(slot *Slot, failure *fault.Error, used *registry.Cost) {
	if slot.claim.store == nil {
		return // It was never admitted.
	}
	settlement := l.settlement(slot.claim, *cmp.Or(used, &slot.claim.estimate))
	l.account.mu.Lock()
	wait, _ := restFor(failure, l.config)
	l.account.mu.Unlock()
	// A lost login may be this replica's alone, and must not stop the others.
	if wait > 0 && failure.Reason == fault.Limit && l.desk.isShared() {
		settlement.Rest = &SharedRest{Key: l.restKey(failure.ModelOnly, slot.Model), Reason: failure.Reason, Left: wait}
	}
	l.desk.settle(slot.claim.store, settlement)
	select {
	case l.throttle.freed <- struct{}{}:
	default:
	}
}

// retakeLease waits for the shared slot of a call that has its own one back.
func (l *Lane) retakeLease(ctx context.Context, slot *Slot) error {
	for slot.needsLease() {
		// With no budget in the ticket, a store that is down is no error.
		if verdict, _, _ := l.desk.admit(ctx, slot.claim.leaseOnly()); verdict.Wait == 0 {
			return nil
		}
		if err := l.pause(ctx, leastWait); err != nil {
			return err
		}
	}
	return nil
}
