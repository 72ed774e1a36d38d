package route

import (
	"context"
	"slices"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/registry"
)

// Invocation is a call as middleware sees it, after its input has been checked.
type Invocation struct {
	// Task is the call's task, with its types hidden. [For] brings them back.
	Task  registry.Task[registry.Dynamic, registry.Dynamic]
	Input registry.Dynamic
	// Chain has the steps that the call may take.
	Chain []string
	// Scope, Fresh and Live are the call's options of those names.
	Scope       string
	Fresh, Live bool
}

// Next is the rest of a call's way.
type Next func(ctx context.Context, input registry.Dynamic) (Result[registry.Dynamic], error)

// Middleware runs around a whole call, with all its attempts. It may answer the
// call itself, or pass it on, once, with another context.
type Middleware func(ctx context.Context, call Invocation, next Next) (Result[registry.Dynamic], error)

// Use puts middleware around all later calls, inside any that was added before.
func (r *Router) Use(middleware Middleware) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.middleware = append(slices.Clip(r.middleware), middleware)
	r.rebuild()
}

// For makes middleware of a function that is for one task, and has its types. An
// input that it passes on is checked again.
func For[In, Out any](
	task registry.Task[In, Out],
	around func(ctx context.Context, in In, next func(context.Context, In) (Result[Out], error)) (Result[Out], error),
) Middleware {
	return func(ctx context.Context, call Invocation, next Next) (Result[registry.Dynamic], error) {
		if call.Task.Name != task.Name {
			return next(ctx, call.Input)
		}
		return hide(around(ctx, registry.Reveal[In](call.Input), func(ctx context.Context, in In) (Result[Out], error) {
			in, err := prepare(&task, in)
			if err != nil {
				return Result[Out]{}, err
			}
			return reveal[Out](next(ctx, registry.Hide(in)))
		}))
	}
}

// sendThrough is send, inside the call's middleware.
func sendThrough[In, Out any](c *call, task registry.Task[In, Out], chain []string, in In) (Result[Out], error) {
	next := Next(func(ctx context.Context, input registry.Dynamic) (Result[registry.Dynamic], error) {
		if callOf(ctx) != c {
			return Result[registry.Dynamic]{}, fault.Invalid.Errorf("middleware must pass on a context made from its own")
		}
		inner := c.newLeg(ctx)
		defer inner.cancel()
		return hide(send(inner, &task, chain, registry.Reveal[In](input)))
	})

	invocation := Invocation{Task: task.Dynamic(), Chain: chain, Scope: c.options.scope, Fresh: c.options.fresh, Live: c.options.live}
	for _, around := range slices.Backward(c.rules.middleware) {
		inner := next
		next = func(ctx context.Context, input registry.Dynamic) (Result[registry.Dynamic], error) {
			seen := invocation
			seen.Input = input
			return around(ctx, seen, inner)
		}
	}
	result, err := reveal[Out](next(c, registry.Hide(in)))
	switch {
	case err == nil || c.Err() == nil:
		return result, err
	case c.caller.Err() != nil:
		return Result[Out]{}, c.caller.Err()
	default:
		return Result[Out]{}, stopped()
	}
}

func hide[Out any](r Result[Out], err error) (Result[registry.Dynamic], error) {
	return Result[registry.Dynamic]{Output: registry.Hide(r.Output), Provider: r.Provider, Attempts: r.Attempts, Cached: r.Cached}, err
}

func reveal[Out any](r Result[registry.Dynamic], err error) (Result[Out], error) {
	return Result[Out]{Output: registry.Reveal[Out](r.Output), Provider: r.Provider, Attempts: r.Attempts, Cached: r.Cached}, err
}
