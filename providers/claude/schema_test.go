//go:build unix

package claude_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/clitest"
)

const scoreSchema = `{"type":"object","properties":{"score":{"type":"number"},"note":{"type":"string"}},"required":["score"]}`

func TestASchemaIsSentCompactWithoutItsDialect(t *testing.T) {
	fake := clitest.Claude(t, prints(assistant("Let me see."), success(`"result":"Done.","structured_output":{"score":7}`)))
	schema := `{ "$schema": "https://json-schema.org/draft/2020-12/schema",` + "\n" + scoreSchema[1:]
	result, run := fake.Answer(promptgen.Request{ResponseSchema: []byte(schema)})

	assert.JSONEq(t, scoreSchema, run.Flag("--json-schema"))
	assert.NotRegexp(t, `\s`, run.Flag("--json-schema"))
	assert.JSONEq(t, `{"score":7}`, result.Text)
}

func TestASchemaWithAnotherRootIsWrapped(t *testing.T) {
	for root, value := range map[string]string{"array": `[1,2]`, "string": `"yes"`, "boolean": `false`} {
		fake := clitest.Claude(t, prints(success(`"structured_output":{"value":`+value+`}`)))
		schema := `{"type":"` + root + `"}`
		result, run := fake.Answer(promptgen.Request{ResponseSchema: []byte(schema)})

		assert.JSONEq(t, `{"type":"object","properties":{"value":`+schema+`},"required":["value"],"additionalProperties":false}`, run.Flag("--json-schema"))
		assert.Equal(t, value, result.Text)
	}
}

func TestASchemaThatTheCLICannotTakeIsAskedForInWords(t *testing.T) {
	for name, schema := range map[string]string{
		"a keyword of one draft": `{"type":"array","prefixItems":[{"type":"number"}]}`,
		"too long for a flag":    `{"type":"array","description":"` + strings.Repeat("x", 200<<10) + `"}`,
	} {
		t.Run(name, func(t *testing.T) {
			fake := clitest.Claude(t, clitest.ClaudeSays("```json\n[1]\n```"))
			result, run := fake.Answer(promptgen.Request{ResponseSchema: []byte(schema)})

			assert.NotContains(t, run.Args, "--json-schema")
			assert.Contains(t, run.Files["system-prompt.txt"], schema)
			assert.Equal(t, "[1]", result.Text)
		})
	}
}

func TestAnAnswerOffTheSchemaIsTerminal(t *testing.T) {
	for _, fields := range []string{`"result":"About seven."`, `"structured_output":{"score":"high"}`} {
		_, err := clitest.Claude(t, prints(success(fields))).Generate(promptgen.Request{ResponseSchema: []byte(scoreSchema)})
		require.ErrorIs(t, err, fault.Terminal)
		assert.ErrorContains(t, err, "does not fit")
	}
}
