//go:build linux

package llama_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/embeddings"
	"github.com/turnout-go/turnout/fault"
)

const wrongKey = "not-the-llama-key"

func TestAWrongKeyIsAuth(t *testing.T) {
	s := startServer(t)
	t.Setenv(keyVariable, wrongKey)

	s.forEachAPI(t, func(t *testing.T, app *turnout.App) {
		_, err := app.PromptGen.Generate(t.Context(), question())

		require.ErrorIs(t, err, fault.Auth)
		assert.NotContains(t, err.Error(), wrongKey)
	})
	t.Run("embeddings", func(t *testing.T) {
		_, err := s.start(t, chatAPI).Embeddings.Embed(t.Context(), embeddings.Request{Input: []string{"a cat"}})

		assert.ErrorIs(t, err, fault.Auth)
	})
}

func TestAPromptPastTheContextIsTerminal(t *testing.T) {
	startServer(t).forEachAPI(t, func(t *testing.T, app *turnout.App) {
		req := question()
		req.Prompt = strings.Repeat("x", 2*contextSize)

		_, err := app.PromptGen.Generate(t.Context(), req)
		_, _, streamErr := stream(t, app, req)

		require.ErrorIs(t, err, fault.Terminal)
		require.ErrorContains(t, err, "context size")
		require.ErrorIs(t, streamErr, fault.Terminal)
		assert.NotEmpty(t, generate(t, app, question()).Text, "the provider is not rested")
	})
}

func TestDiagnosis(t *testing.T) {
	s := startServer(t)
	fails := func(checks ...string) func(*testing.T) {
		return func(t *testing.T) {
			s.forEachAPI(t, func(t *testing.T, app *turnout.App) { assert.Equal(t, checks, failedChecks(t, app)) })
		}
	}

	t.Run("passes a server that runs", fails())
	t.Setenv(keyVariable, "")
	t.Run("finds a key that is not set", fails("key"))
	t.Setenv(keyVariable, wrongKey)
	t.Run("finds a wrong key", fails("reachable"))
	t.Setenv(keyVariable, key)
	s.stop()
	t.Run("finds a server that is gone", fails("reachable"))
}

func failedChecks(t *testing.T, app *turnout.App) (failed []string) {
	findings, err := app.Providers.Diagnose(t.Context(), provider)
	require.NoError(t, err)
	require.NotEmpty(t, findings)
	for _, finding := range findings {
		if !finding.OK {
			assert.NotEmpty(t, finding.Fix)
			failed = append(failed, finding.Check)
		}
	}
	return failed
}
