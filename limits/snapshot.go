package limits

import (
	"maps"
	"slices"
	"time"

	"github.com/turnout-go/turnout/fault"
)

// BreakerState says whether a lane's breaker lets calls through.
type BreakerState string

// The states of a breaker.
const (
	// Closed lets every call through.
	Closed BreakerState = "closed"
	// Open lets none through.
	Open BreakerState = "open"
	// HalfOpen lets one probe through.
	HalfOpen BreakerState = "half-open"
)

// Snapshot is the state of a lane at one moment.
type Snapshot struct {
	Lane        string       `json:"lane"`
	Concurrency int          `json:"concurrency"`
	InFlight    int          `json:"inFlight"`
	Waiting     int          `json:"waiting"`
	Breaker     BreakerState `json:"breaker"`
	// Rests lists what keeps calls away now, apart from the breaker.
	Rests []Rest `json:"rests,omitempty"`
}

// Rest is a time in which an account, or one of its models, gets no calls.
type Rest struct {
	// Model is empty if the whole account rests.
	Model  string       `json:"model,omitempty"`
	Reason fault.Reason `json:"reason"`
	Until  time.Time    `json:"until"`
}

// Snapshot returns the lane's state.
func (l *Lane) Snapshot() Snapshot {
	l.account.mu.Lock()
	defer l.account.mu.Unlock()

	rests := l.account.rest.appendRest(nil, "")
	for _, model := range slices.Sorted(maps.Keys(l.account.models)) {
		rests = l.account.models[model].appendRest(rests, model)
	}
	return Snapshot{
		Lane:        l.name,
		Concurrency: l.config.Concurrency,
		InFlight:    l.inFlight - l.throttle.asking,
		Waiting:     l.queue.length() + l.throttle.asking,
		Breaker:     l.breaker.state(),
		Rests:       rests,
	}
}

func (g *gate) state() BreakerState {
	switch {
	case g.cause == nil:
		return Closed
	case time.Now().Before(g.until):
		return Open
	default:
		return HalfOpen
	}
}

func (g *gate) appendRest(rests []Rest, model string) []Rest {
	if g.refusal() == nil {
		return rests
	}
	return append(rests, Rest{Model: model, Reason: g.cause.Reason, Until: g.until})
}
