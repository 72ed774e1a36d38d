package promptgen_test

import (
	"bytes"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnout-go/turnout/embeddings"
	"github.com/turnout-go/turnout/promptgen"
)

func TestAValueGivenToALoggerKeepsItsContent(t *testing.T) {
	const secret = "SECRET"
	quoted := []byte(`"SECRET"`)
	result := promptgen.Result{Answer: promptgen.Answer{Text: secret}}
	for _, value := range []slog.LogValuer{
		result, user(secret),
		promptgen.Request{Prompt: secret, System: secret, Messages: messages{user(secret)}},
		promptgen.Event{Text: secret, Result: &result},
		promptgen.Run{Last: result, Messages: messages{user(secret)}},
		promptgen.ToolCall{Input: quoted}, promptgen.ToolResult{Text: secret}, promptgen.Thinking{Block: quoted},
		embeddings.Request{Input: []string{secret}},
	} {
		var log bytes.Buffer
		slog.New(slog.NewJSONHandler(&log, nil)).Info("seen", "value", value)
		assert.Contains(t, log.String(), `"value":{`)
		assert.NotContains(t, log.String(), secret)
	}
}
