//go:build linux

package integration_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/integration/mockapi"
	"github.com/turnout-go/turnout/integration/rig"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/claude"
)

func TestClaudeOnAPlanCostsNothingAndKeepsTheListCost(t *testing.T) {
	onBothPaths(t, "claude", func(t *testing.T, u *user) {
		t.Setenv("CLAUDE_CODE_USE_BEDROCK", "1")
		t.Setenv("ANTHROPIC_BEDROCK_BASE_URL", u.API.URL)
		t.Setenv("ANTHROPIC_AUTH_TOKEN", "made-up-gateway-token")

		result := u.generate(promptgen.Request{Prompt: "hi", Temperature: new(0.2)})

		meta, ok := claude.MetaOf(result)
		require.True(t, ok)
		assert.Equal(t, "Bearer "+rig.PlanToken, u.Last().Header.Get("Authorization"))
		assert.Zero(t, result.CostUSD)
		assert.Positive(t, meta.ListCostUSD)
		assert.Equal(t, u.Last().Model, meta.Model)
		assert.Equal(t, []string{"temperature"}, meta.Ignored)
	})
}

func TestClaudeWithoutALogin(t *testing.T) {
	onBothPaths(t, "claude", func(t *testing.T, u *user) {
		require.NoError(t, os.Unsetenv("CLAUDE_CODE_OAUTH_TOKEN"))

		_, err := u.try(promptgen.Request{Prompt: "hi"})

		require.ErrorIs(t, err, fault.Auth)
		require.EqualError(t, err, `claude: not logged in: run "claude auth login"`)
		findings, err := u.app.Providers.Diagnose(t.Context(), "claude")
		require.NoError(t, err)
		assert.Equal(t, `run "claude auth login"`, findings[2].Fix)
	})
}

func TestClaudeAtAnOpusLimitStillServesOtherModels(t *testing.T) {
	onBothPaths(t, "claude", func(t *testing.T, u *user) {
		u.API.Always(mockapi.PlanLimit(time.Now().Add(time.Hour)).WithClaim(mockapi.SevenDayOpus))
		_, err := u.try(promptgen.Request{Prompt: "hi", Model: "opus"})
		require.ErrorIs(t, err, fault.Limit)

		u.API.Reply(nil)
		_, err = u.try(promptgen.Request{Prompt: "hi", Model: "opus"})

		require.ErrorIs(t, err, fault.Limit)
		assert.Equal(t, "pong", u.generate(promptgen.Request{Prompt: "hi", Model: "sonnet"}).Text)
	})
}

func TestClaudeDoesNotPassOffARefusalAsAnAnswer(t *testing.T) {
	onBothPaths(t, "claude", func(t *testing.T, u *user) {
		u.API.Reply(func(mockapi.Request) mockapi.Reply {
			if u.API.Received() == 1 {
				return mockapi.Refusal("I was going to")
			}
			return mockapi.Text("I cannot go on.")
		})

		_, err := u.try(promptgen.Request{Prompt: "hi"})

		require.ErrorIs(t, err, fault.Terminal)
	})
}

func TestClaudeWithImagesKeepsTheUsersLoginAndReadsNothingElse(t *testing.T) {
	onBothPaths(t, "claude", func(t *testing.T, u *user) {
		require.NoError(t, os.Unsetenv("CLAUDE_CODE_OAUTH_TOKEN"))
		u.Write(".claude/settings.json", `{"apiKeyHelper": "echo helper-key", "permissions": {"allow": ["Read(~/**)"]}}`)
		secret := u.Write("secret.txt", "FILE-TEXT")
		u.API.Reply(func(req mockapi.Request) mockapi.Reply {
			if req.AssistantTurns == 0 {
				return mockapi.ToolCall("Read", fmt.Sprintf(`{"file_path": %q}`, secret))
			}
			return mockapi.Text("pong")
		})

		u.generate(promptgen.Request{Prompt: "hi", Images: []promptgen.Image{{Data: smallPNG(t)}}})

		assert.Equal(t, "helper-key", u.Last().Header.Get("X-Api-Key"))
		assert.NotContains(t, u.Sent(), "FILE-TEXT")
	})
}
