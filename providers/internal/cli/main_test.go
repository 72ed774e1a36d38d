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
	// key names the variable for its API key.
	key string
}

var programs = map[string]program{
	"claude": {clitest.Claude, clitest.ClaudeSays, "ANTHROPIC_API_KEY"},
	"codex":  {clitest.Codex, clitest.CodexSays, "OPENAI_API_KEY"},
}

func forEachCLI(t *testing.T, test func(*testing.T, program)) {
	for name, p := range programs {
		t.Run(name, func(t *testing.T) { test(t, p) })
	}
}

func (p program) answering(t *testing.T) *clitest.Fake { return p.install(t, p.says("ok")) }

// stubborn is a CLI that only SIGKILL ends, with a child of the same kind.
var stubborn = clitest.Script{IgnoreTerm: true, Child: clitest.InGroup, Hang: true}
