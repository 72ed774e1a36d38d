//go:build unix

package codex_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/clitest"
)

const userConfig = `
model_provider = "own"
developer_instructions = "PRIVATE"
notify = ["PRIVATE"]
[features]
shell_tool = true
[mcp_servers.PRIVATE]
command = "PRIVATE"
[model_providers.other]
name = "PRIVATE"
[model_providers.own]
base_url = "http://127.0.0.1:1/v1"
request_max_retries = 9
auth = { command = "get-token", cwd = "helpers" }
`

type sentConfig struct {
	Provider  string `toml:"model_provider"`
	Providers map[string]struct {
		BaseURL        string            `toml:"base_url"`
		EnvKey         string            `toml:"env_key"`
		UsesLogin      bool              `toml:"requires_openai_auth"`
		RequestRetries *int              `toml:"request_max_retries"`
		StreamRetries  *int              `toml:"stream_max_retries"`
		Headers        map[string]string `toml:"http_headers"`
		Auth           map[string]string
	} `toml:"model_providers"`
	Store    string `toml:"cli_auth_credentials_store"`
	Catalog  string `toml:"model_catalog_json"`
	Features map[string]bool
}

func configOf(t *testing.T, run clitest.Run) (sent sentConfig) {
	t.Helper()
	require.NoError(t, toml.Unmarshal([]byte(run.File(run.Env["CODEX_HOME"]+"/config.toml")), &sent))
	return sent
}

func TestOnlyTheUsersModelProviderReachesACall(t *testing.T) {
	fake := answering(t)
	fake.WriteHome(".codex/config.toml", "\ufeff"+strings.ReplaceAll(userConfig, "\n", "\r\n"))
	for _, name := range []string{".codex/AGENTS.md", ".codex/auth.json", ".agents/skills/a/SKILL.md", "notes.txt"} {
		fake.WriteHome(name, "PRIVATE")
	}
	versions, dotenv := fake.WriteHome(".tool-versions", ""), fake.WriteHome(".codex/.env", "")
	_, run := fake.Answer(promptgen.Request{})

	assert.Equal(t, run.Dir+"/home", run.Env["HOME"])
	assert.Equal(t, map[string]string{"home/.tool-versions": versions, "codex/.env": dotenv}, run.Links)
	assert.NotContains(t, fmt.Sprint(run), "PRIVATE")
	assert.FileExists(t, versions, "removing the temp dir must not follow its links")

	sent := configOf(t, run)
	own := sent.Providers[sent.Provider]
	assert.Equal(t, "http://127.0.0.1:1/v1", own.BaseURL)
	assert.Equal(t, fake.Home+"/.codex/helpers", own.Auth["cwd"])
	assert.Equal(t, []*int{new(0), new(0)}, []*int{own.RequestRetries, own.StreamRetries})
	assert.Subset(t, sent.Features, map[string]bool{"shell_tool": false, "hooks": false, "unbounded_connection_retries": false})
}

func TestTheBuiltInProviderIsReplacedByOneThatDoesNotRetry(t *testing.T) {
	fake := answering(t)
	fake.WriteHome(".codex/config.toml", `openai_base_url = "http://127.0.0.1:1/v1"`)
	_, run := fake.Answer(promptgen.Request{})

	sent := configOf(t, run)
	assert.NotEqual(t, "openai", sent.Provider)
	replacement := sent.Providers[sent.Provider]
	assert.True(t, replacement.UsesLogin)
	assert.Equal(t, new(0), replacement.RequestRetries)
	assert.Equal(t, "http://127.0.0.1:1/v1", replacement.BaseURL)
	assert.Equal(t, "0.160.0", replacement.Headers["version"])
}

func TestARefreshedLoginReachesTheUsersFile(t *testing.T) {
	script := clitest.CodexSays("ok")
	script.Write = map[string]string{"$CODEX_HOME/auth.json": "refreshed"}
	fake := clitest.Codex(t, script)
	login := fake.WriteHome("work/auth.json", "{}")
	fake.Config.Env["CODEX_HOME"] = filepath.Dir(login)
	fake.Answer(promptgen.Request{})

	content, err := os.ReadFile(login)
	require.NoError(t, err)
	assert.Equal(t, "refreshed", string(content))
}

func TestAKeyReachesTheCLIOnlyFromTheConfig(t *testing.T) {
	withheld := []string{"OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_SQLITE_HOME"}
	for _, name := range withheld {
		t.Setenv(name, "ambient")
	}
	fake := answering(t)
	result, _ := fake.Answer(promptgen.Request{})
	assert.False(t, result.CostUnknown)
	assert.NotContains(t, fmt.Sprint(fake.Runs()), "ambient")

	fake.Config.Env["OPENAI_API_KEY"] = "${OPENAI_API_KEY}"
	result, run := fake.Answer(promptgen.Request{})
	sent := configOf(t, run)
	assert.True(t, result.CostUnknown)
	assert.Equal(t, "ambient", run.Env[sent.Providers[sent.Provider].EnvKey])
	assert.Empty(t, run.Links, "the plan's login is not needed")
}

func TestWithNoLoginNothingIsSpawned(t *testing.T) {
	fake := answering(t)
	require.NoError(t, os.Remove(fake.Home+"/.codex/auth.json"))
	_, err := fake.Generate(promptgen.Request{})
	require.ErrorIs(t, err, fault.Auth)
	assert.Empty(t, fake.Runs())

	fake.Config.Env["CODEX_ACCESS_TOKEN"] = "made-up"
	result, _ := fake.Answer(promptgen.Request{})
	assert.Equal(t, "ok", result.Text)
}

func TestABrokenConfigFileIsNamed(t *testing.T) {
	fake := answering(t)
	path := fake.WriteHome(".codex/config.toml", "model = ")
	_, err := fake.Generate(promptgen.Request{})
	require.ErrorContains(t, err, path)
	assert.Empty(t, fake.Runs())
}
