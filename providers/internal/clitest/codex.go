//go:build unix

package clitest

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// AskModels is the key of the run in which codex is asked for its models.
const AskModels = "debug models --bundled"

// Codex installs a fake codex that is logged in, and follows script for a prompt.
func Codex(t *testing.T, script Script) *Fake {
	t.Helper()
	f := newFake(t, "codex", codexScripts(script))
	require.NoError(t, logInToCodex(f.Home))
	return f
}

func logInToCodex(home string) error {
	dir := filepath.Join(home, ".codex")
	return errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "auth.json"), []byte(`{"auth_mode":"chatgpt"}`), 0o600))
}

func codexScripts(script Script) scripts {
	return scripts{
		anyRun:         script,
		"--version":    Prints("codex-cli 0.160.0"),
		"login status": {Stderr: "Logged in using ChatGPT\n"},
		AskModels:      Prints(`{"models":[{"slug":"gpt-test","tool_mode":"code","multi_agent_version":2,"base_instructions":"Write code."}]}`),
	}
}

// CodexSays is the script of a codex that answers text.
func CodexSays(text string) Script {
	return Prints(
		`{"type":"item.completed","item":{"type":"agent_message","text":`+Quote(text)+`}}`,
		`{"type":"turn.completed"}`,
	)
}

// CodexFails is the script of a codex whose turn fails with message.
func CodexFails(message string) Script {
	return Script{Exit: 1, Stdout: []string{
		`{"type":"error","message":` + Quote(message) + `}`,
		`{"type":"turn.failed","error":{"message":` + Quote(message) + `}}`,
	}}
}
