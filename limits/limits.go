// Package limits holds each task/provider lane to its concurrency, and keeps
// calls away from a provider that is known to be failing.
package limits

import (
	"cmp"
	"slices"
	"sync"
)

// Lanes owns every lane. The zero value has the built-in limits. It is safe
// for concurrent use.
type Lanes struct {
	mu               sync.RWMutex
	config           Config
	providerDefaults map[string]LaneConfig
	lanes            map[laneKey]*Lane
	accounts         map[string]*account
}

type laneKey struct{ task, provider string }

// Configure sets the limits of every lane. providerDefaults, keyed by provider,
// hold where config is silent. Lanes that are in use keep their counts.
func (l *Lanes) Configure(config Config, providerDefaults map[string]LaneConfig) {
	l.mu.Lock()
	defer l.mu.Unlock()

	l.config, l.providerDefaults = config, providerDefaults
	for key, lane := range l.lanes {
		lane.configure(l.configOf(key))
	}
}

// Lane returns a task's lane on a provider, which it makes on first use.
func (l *Lanes) Lane(task, provider string) *Lane {
	key := laneKey{task, provider}
	l.mu.RLock()
	lane := l.lanes[key]
	l.mu.RUnlock()
	if lane != nil {
		return lane
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lanes == nil {
		l.lanes, l.accounts = map[laneKey]*Lane{}, map[string]*account{}
	}
	if l.accounts[provider] == nil {
		l.accounts[provider] = &account{}
	}
	if l.lanes[key] == nil {
		l.lanes[key] = l.accounts[provider].newLane(Name(task, provider), l.configOf(key))
	}
	return l.lanes[key]
}

// Snapshot returns the state of every lane, sorted by name.
func (l *Lanes) Snapshot() []Snapshot {
	l.mu.RLock()
	defer l.mu.RUnlock()

	snapshots := make([]Snapshot, 0, len(l.lanes))
	for _, lane := range l.lanes {
		snapshots = append(snapshots, lane.Snapshot())
	}
	slices.SortFunc(snapshots, func(a, b Snapshot) int { return cmp.Compare(a.Lane, b.Lane) })
	return snapshots
}

func (l *Lanes) configOf(key laneKey) LaneConfig {
	return l.config.lane(key.task, key.provider, l.providerDefaults[key.provider])
}
