//go:build unix

package codex_test

import (
	"testing"

	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

func answering(t *testing.T) *clitest.Fake { return clitest.Codex(t, clitest.CodexSays("ok")) }
