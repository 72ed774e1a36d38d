//go:build unix

package codex_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func TestDiagnosisSaysHowTheCLIIsLoggedIn(t *testing.T) {
	const ownProvider = "model_provider = 'own'\nmodel_providers.own.env_key = 'OWN_KEY'"
	for name, tc := range map[string]struct {
		prepare func(*clitest.Fake)
		ok      bool
		says    string
	}{
		"a plan":       {func(*clitest.Fake) {}, true, "with ChatGPT"},
		"a stored key": {func(f *clitest.Fake) { f.WriteHome(".codex/auth.json", `{"OPENAI_API_KEY":"made-up"}`) }, true, "calls are billed"},
		"a passed key": {func(f *clitest.Fake) { f.Config.Env["CODEX_API_KEY"] = "made-up" }, true, "from CODEX_API_KEY"},
		"no login": {func(f *clitest.Fake) {
			f.On("login status", clitest.Script{Stderr: "Not logged in", Exit: 1})
		}, false, `not logged in: run "codex login"`},
		"a broken login": {func(f *clitest.Fake) {
			f.On("login status", clitest.Script{Stderr: "bad auth.json", Exit: 1})
		}, false, "bad auth.json"},
		"another provider": {func(f *clitest.Fake) {
			f.WriteHome(".codex/config.toml", ownProvider)
			f.Config.Env["OWN_KEY"] = "made-up"
		}, true, "the model provider own"},
		"its key is unset": {func(f *clitest.Fake) { f.WriteHome(".codex/config.toml", ownProvider) }, false, "OWN_KEY: set it"},
		"a keyring that calls cannot use": {func(f *clitest.Fake) {
			f.WriteHome(".codex/config.toml", inKeyring)
			f.WriteHome(".codex/AGENTS.md", "")
		}, false, "keyring"},
	} {
		t.Run(name, func(t *testing.T) {
			fake := answering(t)
			tc.prepare(fake)
			findings := fake.Diagnose()

			require.Len(t, findings, 3)
			assert.Equal(t, "codex-cli 0.160.0", findings[1].Detail)
			assert.Equal(t, tc.ok, findings[2].OK)
			assert.Contains(t, findings[2].Detail+": "+findings[2].Fix, tc.says)
		})
	}
}
