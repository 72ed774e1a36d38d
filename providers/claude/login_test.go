//go:build unix

package claude_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func TestDiagnosisSaysHowTheCLIIsLoggedIn(t *testing.T) {
	for name, tc := range map[string]struct {
		status clitest.Script
		want   providers.Finding
	}{
		"a plan":   {clitest.Prints("{", `"loggedIn":true,"authMethod":"claude.ai"`, "}"), providers.Finding{OK: true, Detail: "with claude.ai"}},
		"a key":    {clitest.Prints(`{"loggedIn":true,"apiKeySource":"apiKeyHelper"}`), providers.Finding{OK: true, Detail: "with a key from apiKeyHelper, so calls are billed"}},
		"no login": {clitest.Script{Stdout: []string{`{"loggedIn":false}`}, Exit: 1}, providers.Finding{Detail: "not logged in", Fix: `run "claude auth login"`}},
		"no JSON":  {clitest.Script{Stderr: "broken", Exit: 2}, providers.Finding{Detail: "it exited with status 2 and no JSON result: broken"}},
	} {
		t.Run(name, func(t *testing.T) {
			fake := answering(t)
			fake.On("auth status", tc.status)
			tc.want.Check = "logged in"
			assert.Equal(t, []providers.Finding{
				{Check: "installed", OK: true, Detail: fake.Config.Bin},
				{Check: "version", OK: true, Detail: "2.1.0 (Claude Code)"},
				tc.want,
			}, fake.Diagnose())
		})
	}
}
