// Package schema checks JSON Schemas and the answers to them, and reshapes a
// schema for backends that take only some.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/turnout-go/turnout/internal/text"
)

// MaxSize is the most bytes in a schema.
const MaxSize = 1 << 20

const (
	location     = "turnout:///schema.json"
	mostProblems = 5
)

// Schema is a valid JSON Schema. It is safe for concurrent use.
type Schema struct {
	json     json.RawMessage
	compiled *jsonschema.Schema
}

// Compile checks a schema as it came from a file or a caller.
func Compile(source []byte) (*Schema, error) {
	if len(source) > MaxSize {
		return nil, text.TooLarge(MaxSize)
	}
	source, err := text.Decode(source)
	if err != nil {
		return nil, err
	}
	root, err := parse(source)
	if err != nil {
		return nil, err
	}
	if !root.isObject() {
		return nil, errors.New(`not a JSON object such as {"type": "string"}`)
	}
	if err := normalize(root); err != nil {
		return nil, err
	}

	clean := root.encode()
	compiled, err := compile(clean)
	if err != nil {
		return nil, err
	}
	return &Schema{json: clean, compiled: compiled}, nil
}

func compile(source []byte) (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	// The library's default loader reads any local file that a $ref names.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}

	compiled, err := compiler.Compile(location)
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("it refers to %s: a schema must hold all that it refers to", outside.URL)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, fmt.Errorf("not a valid JSON Schema: %s", problems(invalid.Err, quoteValues))
	}
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), location, ""))
	}
	return compiled, nil
}

// JSON returns the schema as compact UTF-8, with its keywords in proper case.
func (s *Schema) JSON() json.RawMessage { return s.json }

// Validate checks that answer is one JSON value that fits the schema. Its error
// says where and by which keyword, and quotes no value of the answer.
func (s *Schema) Validate(answer string) error {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(answer))
	if err != nil {
		return errors.New("it is not JSON")
	}
	if err := s.compiled.Validate(value); err != nil {
		return errors.New(problems(err, nameKeyword))
	}
	return nil
}

// problems describes the first few innermost causes of a failed validation.
func problems(err error, describe func(*jsonschema.ValidationError) string) string {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err.Error()
	}
	var found []string
	for pending := []*jsonschema.ValidationError{root}; len(pending) > 0 && len(found) < mostProblems; {
		first := pending[0]
		pending = slices.Concat(first.Causes, pending[1:])
		if len(first.Causes) == 0 {
			found = append(found, describe(first))
		}
	}
	return strings.Join(slices.Compact(found), "; ")
}

func quoteValues(problem *jsonschema.ValidationError) string { return problem.Error() }

// nameKeyword points into the schema and not the answer, whose property names
// can be a model's own words.
func nameKeyword(problem *jsonschema.ValidationError) string {
	where := strings.TrimPrefix(problem.SchemaURL, location)
	switch broken := problem.ErrorKind.(type) {
	case *kind.Required:
		return fmt.Sprintf("%s requires %s", where, strings.Join(broken.Missing, ", "))
	case *kind.Type:
		return fmt.Sprintf("%s wants %s, not %s", where, strings.Join(broken.Want, " or "), broken.Got)
	default:
		return strings.Join(append([]string{where}, broken.KeywordPath()...), "/") + " is not met"
	}
}
