package promptgen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/internal/schema"
	"github.com/turnout-go/turnout/route"
)

// As answers req with a T, on any provider. Unless req has a response schema,
// that comes from T's fields and their tags:
//
//	json:"name"         the property's name; with omitempty or omitzero it is optional
//	jsonschema:"text"   its description, for the model
//	enum:"a,b"          the values that a string may have
func As[T any](ctx context.Context, g *Generator, req Request, opts ...route.Option) (T, Result, error) {
	var value T
	if isAbsent(req.ResponseSchema) {
		var err error
		if req.ResponseSchema, err = schema.Of[T](); err != nil {
			return value, Result{}, fault.Invalid.Errorf("response schema: %w", err)
		}
	}
	result, err := g.Generate(ctx, req, opts...)
	if err != nil {
		return value, result, err
	}
	if len(result.ToolCalls) > 0 {
		return value, result, fault.Terminal.Errorf("the model called a tool, and has not answered yet")
	}
	if err := decode(result.Text, &value); err != nil {
		var zero T
		return zero, result, fault.Terminal.Errorf("the answer fits its schema, but %w", err)
	}
	return value, result, nil
}

// decode quotes nothing of text in its error.
func decode[T any](text string, into *T) error {
	err := json.Unmarshal([]byte(text), into)
	if err != nil {
		// To a schema 7.0 is an integer, and to Go it is not.
		err = json.Unmarshal(schema.WithPlainIntegers(text), into)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return fmt.Errorf("its field %q is no %s", mistyped.Field, mistyped.Type)
	}
	if err != nil {
		return fmt.Errorf("it is no %T", *into)
	}
	return nil
}
