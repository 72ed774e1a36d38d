//go:build linux

package integration_test

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/integration/mockapi"
	"github.com/turnout-go/turnout/integration/rig"
	"github.com/turnout-go/turnout/promptgen"
)

func TestFailuresAreClassifiedWithoutRetries(t *testing.T) {
	tests := []struct {
		name  string
		reply mockapi.Reply
		want  error
	}{
		{"401", mockapi.Unauthorized(), fault.Auth},
		{"403", mockapi.Forbidden(), fault.Auth},
		{"429", mockapi.RateLimited(2 * time.Second), fault.Limit},
		{"no credit", mockapi.NoCredit(), fault.Limit},
		{"500", mockapi.ServerError(), fault.Outage},
		{"overloaded", mockapi.Overloaded(), fault.Outage},
		{"a cut stream", mockapi.Cut("half an"), fault.Outage},
		{"too long", mockapi.TooLong(), fault.Terminal},
		{"no such model", mockapi.NotFound(), fault.Terminal},
		{"a refusal", mockapi.Refusal(), fault.Terminal},
		{"an empty answer", mockapi.Empty(), fault.Terminal},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			forEachCLI(t, func(t *testing.T, u *user) {
				u.API.Always(test.reply)

				_, err := u.try(promptgen.Request{Prompt: "hi"})

				require.ErrorIs(t, err, test.want)
				// claude asks once more after an empty answer or a 404.
				assert.LessOrEqual(t, u.API.Received(), 2)
			})
		})
	}
}

func TestNoConnectionIsAnOutage(t *testing.T) {
	forEachCLI(t, func(t *testing.T, u *user) {
		closed := httptest.NewServer(nil)
		closed.Close()
		t.Setenv("ANTHROPIC_BASE_URL", closed.URL)
		u.Write(".codex/config.toml", strings.ReplaceAll(u.CodexConfig(), u.API.URL, closed.URL))
		u.set("timeout", "20s")

		_, err := u.try(promptgen.Request{Prompt: "hi"})

		require.ErrorIs(t, err, fault.Outage)
	})
}

func TestAPlanLimitNamesItsReset(t *testing.T) {
	forEachCLI(t, func(t *testing.T, u *user) {
		for _, wait := range []time.Duration{2 * time.Hour, 72 * time.Hour} {
			u.app = nil // The last one now rests.
			u.API.Always(mockapi.PlanLimit(time.Now().Add(wait)))

			_, err := u.try(promptgen.Request{Prompt: "hi"})

			require.ErrorIs(t, err, fault.Limit)
			assert.InDelta(t, wait.Minutes(), fault.Of(err).RetryAfter.Minutes(), 2)
		}
	})
}

func TestClaudeAtItsLimitFallsBackToCodex(t *testing.T) {
	r := rig.New(t)
	r.API.Reply(func(req mockapi.Request) mockapi.Reply {
		if req.API == mockapi.Anthropic {
			return mockapi.PlanLimit(time.Now().Add(time.Hour))
		}
		return mockapi.Text("from codex")
	})
	app := r.Start()

	// The second call finds claude resting, and starts no process for it.
	for _, requests := range []int{2, 3} {
		began := time.Now()
		result, err := app.PromptGen.Generate(t.Context(), promptgen.Request{Prompt: "hi"})
		t.Logf("answered in %s", time.Since(began))

		require.NoError(t, err)
		assert.Equal(t, "from codex", result.Text)
		require.Len(t, result.Attempts, 2)
		assert.Equal(t, fault.Limit, result.Attempts[0].Reason)
		assert.Equal(t, requests, r.API.Received())
	}
}

func TestATimeoutIsRetryable(t *testing.T) {
	forEachCLI(t, func(t *testing.T, u *user) {
		u.API.Always(mockapi.Stall("half an"))
		u.set("timeout", "2s")

		_, err := u.try(promptgen.Request{Prompt: "hi"})

		require.ErrorIs(t, err, fault.Timeout)
		require.NoError(t, u.app.Stop(context.Background()))
		u.RequireNothingLeft()
	})
}
