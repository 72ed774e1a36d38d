package registry

import (
	"context"
	"encoding/json"
	"log/slog"
	"reflect"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/internal/text"
)

// Dynamic is the input or output of a task that is known only by its name. It
// comes from JSON and goes back to JSON. See [Registry.Task].
type Dynamic struct {
	source json.RawMessage
	value  any
}

// FromJSON returns an input that the task's Prepare will decode.
func FromJSON(input json.RawMessage) Dynamic { return Dynamic{source: input} }

// MarshalJSON encodes the typed value that d holds.
func (d Dynamic) MarshalJSON() ([]byte, error) { return json.Marshal(d.value) }

// LogValue gives what the typed value chooses to have logged, and else nothing.
func (d Dynamic) LogValue() slog.Value {
	if described, ok := d.value.(slog.LogValuer); ok {
		return slog.AnyValue(described)
	}
	return slog.GroupValue()
}

func (t Task[In, Out]) signature() reflect.Type {
	return reflect.TypeFor[func(In) Out]()
}

// dynamic returns the same task with its types hidden.
func (t Task[In, Out]) dynamic() Task[Dynamic, Dynamic] {
	hidden := Task[Dynamic, Dynamic]{Name: t.Name, Prepare: t.prepareJSON}
	if t.Finish != nil {
		hidden.Finish = func(in, out Dynamic) (Dynamic, error) {
			finished, err := t.Finish(reveal[In](in), reveal[Out](out))
			return Dynamic{value: finished}, err
		}
	}
	if t.Meter != nil {
		hidden.Meter = func(out Dynamic) Cost { return t.Meter(reveal[Out](out)) }
	}
	return hidden
}

func (t Task[In, Out]) prepareJSON(input Dynamic) (Dynamic, error) {
	var in In
	if err := text.DecodeJSON(input.source, &in); err != nil {
		return Dynamic{}, fault.Invalid.Errorf("input of task %s: %w", t.Name, err)
	}
	if t.Prepare == nil {
		return Dynamic{value: in}, nil
	}
	in, err := t.Prepare(in)
	return Dynamic{value: in}, err
}

// reveal relies on Register, which keeps one pair of types for each task name.
func reveal[T any](d Dynamic) T {
	value, _ := d.value.(T)
	return value
}

type dynamicHandler[In, Out any] struct {
	typed Handler[In, Out]
}

func (h dynamicHandler[In, Out]) Handle(ctx context.Context, in Dynamic) (Dynamic, error) {
	out, err := h.typed.Handle(ctx, reveal[In](in))
	return Dynamic{value: out}, err
}

func (h dynamicHandler[In, Out]) Estimate(in Dynamic) (Cost, error) {
	return Estimate(h.typed, reveal[In](in))
}
