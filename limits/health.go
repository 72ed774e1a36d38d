package limits

import "github.com/turnout-go/turnout/fault"

// gates returns those that stand before a call. The model's may be nil.
func (l *Lane) gates(slot *Slot) [3]*gate {
	return [...]*gate{&l.account.rest, l.account.models[slot.demand.Model], &l.breaker}
}

func (l *Lane) refusal(slot *Slot) error {
	if slot.underWay {
		return nil
	}
	for _, gate := range l.gates(slot) {
		if refusal := gate.refusal(); refusal != nil {
			return refusal
		}
	}
	return nil
}

func (l *Lane) leaveGates(slot *Slot, succeeded bool) {
	for _, gate := range l.gates(slot) {
		gate.leave(slot, succeeded)
	}
}

// record draws the consequences of a call's end for the provider's health.
func (l *Lane) record(failure *fault.Error, demand Demand) {
	if failure == nil {
		// A late success does not undo the failures that opened the breaker.
		if l.breaker.cause == nil {
			l.failures = 0
		}
		return
	}
	switch failure.Reason {
	case fault.Limit, fault.Auth:
		l.account.startRest(failure, demand.Model, l.config)
	case fault.Outage, fault.Timeout:
		l.countFailure(failure)
	default:
		// The caller or the request is at fault, or nothing was tried.
	}
}

func (l *Lane) countFailure(failure *fault.Error) {
	l.failures++
	if l.failures < l.config.BreakerThreshold {
		return
	}
	cause := fault.Breaker.Errorf("%d failures in a row, the last: %s", l.failures, failure.Error())
	l.breaker.bar(cause, l.config.Cooldown, true)
	l.turnAwayBarred()
}
