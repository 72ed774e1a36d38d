package schema_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/internal/schema"
)

var fuzzSeeds = map[string]string{
	`{"type":"object","properties":{"a":{"type":"string"},"b":{"$ref":"#"}}}`:                   `{"a":null,"b":{"a":"x","b":null}}`,
	`{"Type":"Array","items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"number","minimum":0}}}`: `{"value":[1e3]}`,
	`{"anyOf":[{"type":"null"},{"type":"string","pattern":"^a"}]}`:                              `{"value":"a"}`,
	"\ufeff{\"oneOf\":[{\"const\":1},{\"not\":{\"$ref\":\"#/oneOf/0\"}}]}":                      "```\n1\n```",
}

func FuzzCompile(f *testing.F) {
	for source := range fuzzSeeds {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if compiled, err := schema.Compile([]byte(source)); err == nil {
			clean := string(compiled.JSON())
			assertSameText(t, clean, string(compile(t, clean).JSON()))
		}
	})
}

func FuzzRestore(f *testing.F) {
	for source, answer := range fuzzSeeds {
		f.Add(source, answer)
	}
	f.Fuzz(func(t *testing.T, source, answer string) {
		original, err := schema.Compile([]byte(source))
		// A shape drops $schema, and the drafts differ on what an answer may be.
		if err != nil || bytes.Contains(original.JSON(), []byte("$schema")) {
			return
		}
		for _, shape := range []schema.Shape{schema.Strict(original.JSON()), schema.ToolInput(original.JSON())} {
			restoredErr := original.Validate(shape.Restore(answer))
			if shape.JSON != nil && compile(t, string(shape.JSON)).Validate(answer) == nil {
				require.NoError(t, restoredErr)
			}
		}
	})
}
