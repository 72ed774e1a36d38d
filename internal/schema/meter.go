package schema

import (
	"errors"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// The limits on the work of checking one answer. A step is about one subschema
// applied to one value.
const (
	baseSteps    = 2_000_000
	stepsPerByte = 16
	// Describing what is wrong keeps every problem in memory.
	describingSteps = 100_000
	textPerStep     = 64
)

var errOutOfSteps = errors.New("out of steps")

// A meter ends a validation that takes too many steps. With a recursive schema
// whose choices overlap, the work doubles at each level of the answer, and such
// schemas are too common to refuse.
type meter struct {
	mu   sync.Mutex
	left int
}

// attach counts in each schema's format check. That is the library's only hook
// that runs before it descends, and whose error stops it.
func (m *meter) attach(all []*jsonschema.Schema) {
	for _, schema := range all {
		own, steps := schema.Format, 1+len(onSameValue(schema))
		schema.Format = &jsonschema.Format{Validate: func(value any) error {
			if m.left -= steps + breadth(value); m.left < 0 {
				return errOutOfSteps
			}
			if own == nil {
				return nil
			}
			return own.Validate(value)
		}}
	}
}

func (m *meter) validate(schema *jsonschema.Schema, value any, steps int) error {
	m.mu.Lock()
	defer m.mu.Unlock()

	m.left = steps
	err := schema.Validate(value)
	if m.left < 0 {
		return errOutOfSteps
	}
	return err
}

func breadth(value any) int {
	switch value := value.(type) {
	case map[string]any:
		return len(value)
	case []any:
		return len(value)
	case string:
		return len(value) / textPerStep
	default:
		return 0
	}
}
