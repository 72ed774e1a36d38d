//go:build bench && linux

package bench

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
)

// claudeEnv is what Turnout sets for claude.
var claudeEnv = []string{
	"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	"CLAUDE_CODE_DISABLE_ATTACHMENTS=1",
	"CLAUDE_CODE_MAX_RETRIES=0",
	"CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK=1",
	"CLAUDE_CODE_DISABLE_REFUSAL_RETRY=1",
	"CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK=1",
}

// leanEnv gives a CLI that Turnout does not start the settings of one that it does.
func (w *workload) leanEnv() []string {
	env := append(os.Environ(), "TMPDIR="+w.t.TempDir())
	if w.cli == "claude" {
		return append(env, claudeEnv...)
	}
	return append(env, "CODEX_HOME="+w.copyCodexHome())
}

// copyCodexHome takes the config and the model catalog from a running server.
func (w *workload) copyCodexHome() string {
	w.run(w.warm(), job{Calls: w.calls(1), Concurrency: 1})
	spaces, err := filepath.Glob(filepath.Join(w.WorkDir, "turnout-codex-*"))
	require.NoError(w.t, err)
	require.NotEmpty(w.t, spaces)

	home := w.t.TempDir()
	for _, name := range []string{"codex/config.toml", "models.json"} {
		content, err := os.ReadFile(filepath.Join(spaces[0], name))
		require.NoError(w.t, err)
		moved := strings.ReplaceAll(string(content), spaces[0], home)
		require.NoError(w.t, os.WriteFile(filepath.Join(home, filepath.Base(name)), []byte(moved), 0o600))
	}
	return home
}
