package realcli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/integration/realcli"
)

func TestInstalledVersionsAreThePinnedOnes(t *testing.T) {
	manifest, err := os.ReadFile("../package.json")
	require.NoError(t, err)
	var pins struct {
		Dependencies map[string]string `json:"dependencies"`
	}
	require.NoError(t, json.Unmarshal(manifest, &pins))

	tests := []struct {
		name string
		pkg  string
		find func(testing.TB) string
	}{
		{"claude", "@anthropic-ai/claude-code", realcli.Claude},
		{"codex", "@openai/codex", realcli.Codex},
		{"codex shim", "@openai/codex", realcli.CodexShim},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), test.find(t), "--version")
			cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
			version, err := cmd.Output()
			require.NoError(t, err)
			require.Contains(t, pins.Dependencies, test.pkg)
			assert.Contains(t, string(version), pins.Dependencies[test.pkg])
		})
	}
}
