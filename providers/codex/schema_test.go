//go:build unix

package codex_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func TestAnOptionalPropertyIsNullableOnTheWayOutAndAbsentOnTheWayBack(t *testing.T) {
	schema := `{"type":"object","properties":{"score":{"type":"number"},"note":{"type":"string"}},"required":["score"]}`
	result, run := clitest.Codex(t, clitest.CodexSays(`{"score":7,"note":null}`)).Answer(promptgen.Request{ResponseSchema: []byte(schema)})

	var sent struct {
		Properties           map[string]json.RawMessage
		Required             []string
		AdditionalProperties *bool
	}
	require.NoError(t, json.Unmarshal([]byte(run.File(run.Flag("--output-schema"))), &sent))
	assert.ElementsMatch(t, []string{"score", "note"}, sent.Required)
	assert.Equal(t, new(false), sent.AdditionalProperties)
	assert.Contains(t, string(sent.Properties["note"]), `"null"`)
	assert.JSONEq(t, `{"score":7}`, result.Text)
}

func TestASchemaWithAnotherRootIsWrapped(t *testing.T) {
	schema := `{"type":"array","items":{"type":"number"}}`
	result, run := clitest.Codex(t, clitest.CodexSays(`{"value":[1,2]}`)).Answer(promptgen.Request{ResponseSchema: []byte(schema)})

	assert.JSONEq(t, `{"type":"object","properties":{"value":`+schema+`},"required":["value"],"additionalProperties":false}`, run.File(run.Flag("--output-schema")))
	assert.Equal(t, "[1,2]", result.Text)
}

func TestASchemaWithNoStrictFormIsAskedForInWords(t *testing.T) {
	req := promptgen.Request{ResponseSchema: []byte(`{"type":"object","additionalProperties":{"type":"number"}}`)}
	result, run := clitest.Codex(t, clitest.CodexSays(`{"a":1}`)).Answer(req)

	assert.NotContains(t, run.Args, "--output-schema")
	assert.Contains(t, run.Files["system-prompt.txt"], string(req.ResponseSchema))
	assert.JSONEq(t, `{"a":1}`, result.Text)

	_, err := clitest.Codex(t, clitest.CodexSays("About one.")).Generate(req)
	assert.ErrorIs(t, err, fault.Terminal)
}
