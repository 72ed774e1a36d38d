package route

import (
	"github.com/turnout-go/turnout/event"
	"github.com/turnout-go/turnout/registry"
)

// send takes a prepared input down the call's chain.
func send[In, Out any](c *call, task *registry.Task[In, Out], chain []string, in In) (Result[Out], error) {
	chain = c.withMembers(chain)
	var out Out
	var answered bool
	if c.hedges(task.Repeatable, chain) {
		out, answered = hedge(c, *task, chain, in)
	} else {
		taken := 0
		out, answered = walk(c, task, chain, in, func() int {
			taken++
			return taken - 1
		})
	}

	if answered {
		return Result[Out]{Output: out, Provider: c.attempts[len(c.attempts)-1].Provider, Attempts: c.attempts}, nil
	}
	if err := c.caller.Err(); err != nil {
		return Result[Out]{}, err
	}
	return Result[Out]{}, &Error{Attempts: c.attempts}
}

// walk tries the steps whose positions next gives, until one answers or stops the chain.
func walk[In, Out any](c *call, task *registry.Task[In, Out], chain []string, in In, next func() int) (out Out, answered bool) {
	for position := next(); position < len(chain); position = next() {
		provider, model := splitStep(chain[position])
		c.reportFallback(provider)
		tried, failure := tryWithRetries(c, task, provider, withModel(task, in, model), position == len(chain)-1)
		if failure == nil {
			return tried, true
		}
		if !c.rules.movesOn(failure) {
			break
		}
	}
	return out, false
}

func (c *call) reportFallback(to string) {
	if len(c.attempts) > 0 && c.router.Events.Observed() {
		last := c.attempts[len(c.attempts)-1]
		c.router.Events.Publish(c, event.Fallback{Task: c.task, From: last.Provider, To: to, Class: last.Class, Reason: last.Reason})
	}
}
