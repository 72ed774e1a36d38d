//go:build unix

package claude_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func delta(field, text string) string {
	return `{"type":"stream_event","event":{"type":"content_block_delta","delta":{"` + field + `":` + clitest.Quote(text) + `}}}`
}

func TestOnlyTheAnswerIsStreamed(t *testing.T) {
	for name, tc := range map[string]struct {
		script clitest.Script
		schema []byte
		want   []string
		err    error
	}{
		"text": {
			script: prints(delta("thinking", "Hm."), delta("text", "o"), delta("text", "k"), assistant("ok"), success(`"result":"ok"`)),
			want:   []string{"o", "k"},
		},
		"a schema": {
			script: prints(delta("text", "Let me see."), success(`"structured_output":{"score":7}`)),
			schema: []byte(scoreSchema), want: []string{`{"score":7}`},
		},
		"the CLI's own error": {
			script: fails("API Error", `"api_error_status":429,`, synthetic(`"error":"rate_limit"`)),
			err:    fault.Limit,
		},
		"an error after text": {
			script: fails("API Error", `"api_error_status":500,`, delta("text", "Half"), synthetic(`"error":"server_error"`)),
			want:   []string{"Half"}, err: fault.Interrupted,
		},
	} {
		for warm := range 2 {
			t.Run(fmt.Sprint(name, ", warm ", warm), func(t *testing.T) {
				fake := clitest.Claude(t, tc.script).Warm(warm)
				pieces, err := clitest.Stream(t, fake.Start(), promptgen.Request{Prompt: "hi", ResponseSchema: tc.schema})
				require.ErrorIs(t, err, tc.err)
				assert.Equal(t, tc.want, pieces)
				assert.Contains(t, fake.LastRun().Args, "--include-partial-messages")
			})
		}
	}
}

func TestLeavingAStreamEndsItsProcess(t *testing.T) {
	fake := clitest.Claude(t, clitest.Script{Stdout: []string{delta("text", "Half")}, Hang: true}).Warm(1)
	for _, err := range fake.Start().PromptGen.Stream(t.Context(), promptgen.Request{Prompt: "hi"}) {
		require.NoError(t, err)
		break
	}
	assert.False(t, fake.Running())
}
