//go:build unix

package claude_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func TestVariablesThatChangeTheBillOrTheCallAreWithheld(t *testing.T) {
	withheld := []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY", "AWS_BEARER_TOKEN_BEDROCK",
		"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
		"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_EFFORT_LEVEL", "CLAUDECODE", "OTEL_LOG_USER_PROMPTS",
	}
	for _, name := range withheld {
		t.Setenv(name, "ambient")
	}
	fake := answering(t)
	result, run := fake.Answer(promptgen.Request{})
	for _, name := range withheld {
		assert.NotContains(t, run.Env, name)
	}
	assert.Zero(t, result.CostUSD)
}

func TestAnInstanceWithItsOwnAccountGetsNoAmbientLogin(t *testing.T) {
	t.Setenv("CLAUDE_CODE_OAUTH_TOKEN", "ambient")
	fake := answering(t)
	_, run := fake.Answer(promptgen.Request{})
	assert.Equal(t, "ambient", run.Env["CLAUDE_CODE_OAUTH_TOKEN"])

	fake.Config.Env["CLAUDE_CONFIG_DIR"] = fake.Home
	_, run = fake.Answer(promptgen.Request{})
	assert.NotContains(t, run.Env, "CLAUDE_CODE_OAUTH_TOKEN")
}

func TestGuardsBeatTheEnvironmentAndTheUsersSettingsButNotTheConfig(t *testing.T) {
	t.Setenv("CLAUDE_CODE_MAX_RETRIES", "10")
	fake := answering(t)
	fake.Config.Env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "0"
	_, run := fake.Answer(promptgen.Request{})

	want := map[string]string{
		"CLAUDE_CODE_DISABLE_ATTACHMENTS":           "1",
		"CLAUDE_CODE_DISABLE_REFUSAL_RETRY":         "1",
		"CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK":      "1",
		"CLAUDE_CODE_MAX_RETRIES":                   "0",
		"CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC":  "0",
	}
	assert.Subset(t, run.Env, want)
	assert.Subset(t, settingsOf(t, run).Env, want)
}

func TestACallWithImagesCarriesOnlyTheLoginOfTheUsersSettings(t *testing.T) {
	fake := answering(t)
	fake.WriteHome(".claude/settings.json", "\ufeff"+`{"apiKeyHelper":"get-key","language":"Latin","outputStyle":"Pirate","hooks":{},`+
		`"env":{"ANTHROPIC_BASE_URL":"http://127.0.0.1:1","CLAUDE_CODE_MAX_RETRIES":"10"}}`)
	images, _, _ := clitest.Images(t)
	_, run := fake.Answer(promptgen.Request{Images: images})

	got := settingsOf(t, run)
	assert.Equal(t, "get-key", got.APIKeyHelper)
	assert.Subset(t, got.Env, map[string]string{"ANTHROPIC_BASE_URL": "http://127.0.0.1:1", "CLAUDE_CODE_MAX_RETRIES": "0"})
	assert.NotRegexp(t, "Latin|Pirate|hooks", run.File(run.Flag("--settings")))

	path := fake.WriteHome(".claude/settings.json", "{")
	_, err := fake.Generate(promptgen.Request{Images: images})
	assert.ErrorContains(t, err, path)
}

func TestAHostIsWithheldWithItsKeyUnlessItIsLocal(t *testing.T) {
	for name, tc := range map[string]struct {
		host, key, passedKey string
		reaches              bool
	}{
		"a withheld key": {host: "https://gateway.invalid", key: "made-up"},
		"a lookalike":    {host: "http://localhost.invalid", key: "made-up"},
		"no key":         {host: "https://gateway.invalid", reaches: true},
		"a passed key":   {host: "https://gateway.invalid", key: "made-up", passedKey: "${ANTHROPIC_API_KEY}", reaches: true},
		"localhost":      {host: "http://localhost:1", key: "made-up", reaches: true},
		"loopback":       {host: "http://[::1]:1", key: "made-up", reaches: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("ANTHROPIC_BASE_URL", tc.host)
			t.Setenv("ANTHROPIC_API_KEY", tc.key)
			fake := answering(t)
			fake.Config.Env["ANTHROPIC_API_KEY"] = tc.passedKey
			_, run := fake.Answer(promptgen.Request{})
			assert.Equal(t, tc.reaches, run.Env["ANTHROPIC_BASE_URL"] == tc.host)
		})
	}
}

func TestAnEstimateIsBilledIfTheUsersSettingsPay(t *testing.T) {
	fake := answering(t)
	app := fake.Start()
	for content, billed := range map[string]bool{
		`{"apiKeyHelper":"get-key"}`:                      true,
		`{"env":{"ANTHROPIC_AUTH_TOKEN":"made-up"}}`:      true,
		`{"env":{"ANTHROPIC_AUTH_TOKEN":"","OTHER":"1"}}`: false,
	} {
		fake.WriteHome(".claude/settings.json", content)
		quote, err := app.PromptGen.Estimate(t.Context(), promptgen.Request{Prompt: "Say ok."})
		require.NoError(t, err)
		assert.Equal(t, billed, quote.USD > 0, content)
	}
}

type settings struct {
	APIKeyHelper string
	Env          map[string]string
}

func settingsOf(t *testing.T, run clitest.Run) (decoded settings) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(run.File(run.Flag("--settings"))), &decoded))
	return decoded
}
