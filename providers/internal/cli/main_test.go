//go:build unix

package cli_test

import (
	"testing"

	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

// A program is one of the CLIs that this package serves.
type program struct {
	install func(*testing.T, clitest.Script) *clitest.Fake
	says    func(text string) clitest.Script
	// The variables for its API key and for the folder of its login.
	key, account string
	// setUp is the step of a warm process that comes before each prompt.
	setUp string
}

var programs = map[string]program{
	"claude": {clitest.Claude, clitest.ClaudeSays, "ANTHROPIC_API_KEY", "CLAUDE_CONFIG_DIR", "set_model"},
	"codex":  {clitest.Codex, clitest.CodexSays, "OPENAI_API_KEY", "CODEX_HOME", "thread/start"},
}

func forEachCLI(t *testing.T, test func(*testing.T, program)) {
	for name, p := range programs {
		t.Run(name, func(t *testing.T) { test(t, p) })
	}
}

// inParallel is for tests that set no variable, and that wait more than they work.
func inParallel(t *testing.T, test func(*testing.T, program)) {
	t.Parallel()
	forEachCLI(t, func(t *testing.T, p program) {
		t.Parallel()
		test(t, p)
	})
}

func (p program) answering(t *testing.T) *clitest.Fake { return p.install(t, p.says("ok")) }

// stubborn is a CLI that only SIGKILL ends, with a child of the same kind.
var stubborn = clitest.Script{IgnoreTerm: true, Child: clitest.InGroup, Hang: true}
