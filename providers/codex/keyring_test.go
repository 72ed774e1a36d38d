//go:build unix

package codex_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
)

const inKeyring = `cli_auth_credentials_store = "keyring"` + "\n"

func TestAKeyringLoginRunsInTheRealHomeWithoutItsConfig(t *testing.T) {
	for _, store := range []string{"keyring", "auto"} {
		fake := answering(t)
		fake.WriteHome(".codex/config.toml", fmt.Sprintf("cli_auth_credentials_store = %q\ndeveloper_instructions = 'PRIVATE'", store))
		require.NoError(t, os.Remove(fake.Home+"/.codex/auth.json"))
		fake.WriteHome(".codex/skills/.system/SKILL.md", "")
		_, run := fake.Answer(promptgen.Request{})

		assert.Equal(t, fake.Home+"/.codex", run.Env["CODEX_HOME"])
		assert.Subset(t, run.Args, []string{"--ignore-user-config", "cli_auth_credentials_store = '" + store + "'", "project_doc_max_bytes = 0"})
		assert.NotContains(t, fmt.Sprint(run), "PRIVATE")
	}
}

func TestAnAutoStoreWithALoginFileStaysWithTheFile(t *testing.T) {
	fake := answering(t)
	fake.WriteHome(".codex/config.toml", `cli_auth_credentials_store = "auto"`)
	login := fake.WriteHome(".codex/auth.json", "{}")
	_, run := fake.Answer(promptgen.Request{})

	assert.Equal(t, "file", configOf(t, run).Store)
	assert.Equal(t, login, run.Links["codex/auth.json"])
}

func TestAKeyringLoginIsRefusedIfItWouldLeak(t *testing.T) {
	for name, content := range map[string]string{
		"AGENTS.md":          "",
		"AGENTS.override.md": "",
		"skills/a/SKILL.md":  "",
		"config.toml":        inKeyring + "model_provider = 'own'\nmodel_providers.own.requires_openai_auth = true",
	} {
		fake := answering(t)
		fake.WriteHome(".codex/config.toml", inKeyring)
		fake.WriteHome(".codex/"+name, content)
		_, err := fake.Generate(promptgen.Request{})

		require.ErrorIs(t, err, fault.Auth, name)
		require.ErrorContains(t, err, `cli_auth_credentials_store = "file"`)
		assert.NotContains(t, fake.LastRun().Args, "exec")
	}
}
