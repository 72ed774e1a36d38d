// Package route sends a call of any task down its chain of providers: the
// default, then the fallbacks, each through its lane.
package route

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/limits"
	"github.com/turnout-go/turnout/registry"
)

var (
	// ErrNotStarted is the cause when a call comes before the app has started.
	ErrNotStarted = errors.New("turnout has not started")
	// ErrStopped is the cause when the app stops before a call can finish.
	ErrStopped = errors.New("turnout has stopped")
)

// Router routes calls, and knows which are in flight. It is safe for
// concurrent use.
type Router struct {
	registry *registry.Registry
	lanes    *limits.Lanes
	log      *slog.Logger
	made     time.Time

	mu       sync.Mutex
	rules    map[string]*rules // nil before Start
	inFlight []*call           // in no order
	drained  chan struct{}     // made by Drain, and closed when the last call ends
}

// New returns a router that takes calls once [Router.Start] has run. A nil log
// discards.
func New(handlers *registry.Registry, lanes *limits.Lanes, log *slog.Logger) *Router {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	return &Router{registry: handlers, lanes: lanes, log: log, made: time.Now()}
}

// uptime reads only the monotonic clock, at half the cost of [time.Now].
func (r *Router) uptime() time.Duration { return time.Since(r.made) }

// Start takes calls under policies, which are keyed by task. Calling it again
// changes the policies for later calls.
func (r *Router) Start(policies map[string]Policy) {
	applied := make(map[string]*rules, len(policies))
	for task, policy := range policies {
		applied[task] = policy.rules()
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.rules = applied
}

// Chain returns the providers that a task's calls try, in order.
func (r *Router) Chain(task string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.rulesOf(task).chain)
}

func (r *Router) rulesOf(task string) *rules {
	if configured, ok := r.rules[task]; ok {
		return configured
	}
	return Policy{}.rules()
}

// Providers returns every provider of a task, in its chain or not.
func (r *Router) Providers(task string) []string { return r.registry.Providers(task) }

// Drain refuses new calls for good, and waits until those in flight have ended
// or ctx has.
func (r *Router) Drain(ctx context.Context) error {
	r.mu.Lock()
	if r.drained == nil {
		r.drained = make(chan struct{})
		r.signalIfDrained()
	}
	drained, idle := r.drained, len(r.inFlight) == 0
	r.mu.Unlock()

	if idle {
		return nil
	}
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// CancelCalls ends the calls in flight with [ErrStopped].
func (r *Router) CancelCalls() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.inFlight {
		c.cancel()
	}
}

// begin counts a call as in flight until end.
func (r *Router) begin(ctx context.Context, task string, opts []Option) (*call, error) {
	c := newCall(ctx, r, task, opts)

	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.refusal(ctx); err != nil {
		c.cancel()
		return nil, err
	}
	c.rules, c.position = r.rulesOf(task), len(r.inFlight)
	r.inFlight = append(r.inFlight, c)
	return c, nil
}

func (r *Router) refusal(ctx context.Context) error {
	if r.rules == nil {
		return fault.Invalid.Errorf("%w", ErrNotStarted).
			WithFix("make calls from an OnStart hook or later, not from a constructor or fx.Invoke")
	}
	if r.drained == nil {
		return nil
	}
	// A call that is draining may still need calls of its own to finish.
	if slices.Contains(r.inFlight, callOf(ctx)) {
		return nil
	}
	return stopped()
}

func (r *Router) end(c *call) {
	c.cancel()

	r.mu.Lock()
	defer r.mu.Unlock()
	last := len(r.inFlight) - 1
	r.inFlight[last].position = c.position
	r.inFlight[c.position] = r.inFlight[last]
	r.inFlight = slices.Delete(r.inFlight, last, last+1)
	r.signalIfDrained()
}

func (r *Router) signalIfDrained() {
	if r.drained != nil && len(r.inFlight) == 0 {
		close(r.drained)
	}
}

func stopped() *fault.Error { return fault.Interrupted.Errorf("%w", ErrStopped) }
