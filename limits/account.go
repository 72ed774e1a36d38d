package limits

import (
	"cmp"
	"maps"
	"sync"
	"time"

	"github.com/turnout-go/turnout/fault"
)

// An account is what the lanes of one provider share: a limit or a lost login
// that one task finds holds for the others too.
type account struct {
	mu     sync.Mutex // guards the account and all of its lanes
	rest   gate
	models map[string]*gate
	lanes  []*Lane
}

func (a *account) newLane(name string, config LaneConfig) *Lane {
	a.mu.Lock()
	defer a.mu.Unlock()

	lane := &Lane{name: name, account: a, config: config}
	a.lanes = append(a.lanes, lane)
	return lane
}

// startRest rests the account, or one model, after a limit or a lost login.
func (a *account) startRest(cause *fault.Error, model string, config LaneConfig) {
	rest := &a.rest
	if cause.ModelOnly {
		rest = a.modelGate(model, config.MaxRest)
	}
	// A far reset time is often wrong, or is ended early by a person who buys
	// credit, so it is probed sooner.
	toldWhen := cause.RetryAfter > 0 && cause.RetryAfter <= config.MaxRest
	wait := cmp.Or(min(cause.RetryAfter, config.MaxRest), config.Cooldown)
	rest.bar(cause, wait, !toldWhen)

	for _, lane := range a.lanes {
		lane.turnAwayBarred()
	}
}

func (a *account) modelGate(model string, keepFor time.Duration) *gate {
	// Callers choose model names, so the table must not keep them for ever.
	maps.DeleteFunc(a.models, func(_ string, g *gate) bool {
		return g.probe == nil && time.Since(g.until) > keepFor
	})
	if a.models == nil {
		a.models = map[string]*gate{}
	}
	if a.models[model] == nil {
		a.models[model] = &gate{}
	}
	return a.models[model]
}
