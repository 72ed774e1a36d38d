// Package promptgen is the "prompt-gen" task: a prompt in, an answer out, from
// whichever provider of the chain can serve.
package promptgen

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/turnout-go/turnout/registry"
	"github.com/turnout-go/turnout/route"
)

// Task is what a provider binds its handler to. The handler gets a request that
// is already checked: its images are loaded, and its schema is compact JSON.
var Task = registry.Task[Request, Answer]{
	Name:    "prompt-gen",
	Prepare: Request.prepare,
	Wrap:    guard,
	Finish:  Request.finish,
	Meter:   Answer.cost,

	WithModel:  Request.withModel,
	Reuse:      Answer.reused,
	Repeatable: true,
}

// Config is the "promptGen" section.
type Config struct {
	route.Policy
	StreamTimeouts
}

// Generator answers prompts. It is safe for concurrent use.
type Generator struct {
	router   *route.Router
	timeouts atomic.Pointer[StreamTimeouts]
}

// New returns a generator that sends its calls through router.
func New(router *route.Router) *Generator {
	g := &Generator{router: router}
	g.SetTimeouts(StreamTimeouts{})
	return g
}

// SetTimeouts changes the timeouts of later streams.
func (g *Generator) SetTimeouts(timeouts StreamTimeouts) { g.timeouts.Store(&timeouts) }

// Generate answers req through the chain, or through the providers that
// [route.Via] names. See [route.Call] for its errors.
func (g *Generator) Generate(ctx context.Context, req Request, opts ...route.Option) (Result, error) {
	routed, err := route.Call(ctx, g.router, Task, req, opts...)
	routed.Output.Meta.Provider = cmp.Or(routed.Output.Meta.Provider, routed.Provider)
	return Result{Answer: routed.Output, Provider: routed.Provider, Attempts: routed.Attempts, Cached: routed.Cached}, err
}

// Estimate checks req as Generate does, and says what it would cost on the
// provider that would get it first. It sends nothing.
func (g *Generator) Estimate(ctx context.Context, req Request, opts ...route.Option) (route.Quote, error) {
	return route.Estimate(ctx, g.router, Task, req, opts...)
}

// Providers returns every provider that a call can name, in the chain or not.
func (g *Generator) Providers() []string { return g.router.Providers(Task.Name) }

// Chain returns the providers that a call tries by default, in order.
func (g *Generator) Chain() []string { return g.router.Chain(Task.Name) }
