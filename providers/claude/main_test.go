//go:build unix

package claude_test

import (
	"strings"
	"testing"

	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m) }

// prints is a CLI that prints its messages as one array, as --verbose has it.
func prints(messages ...string) clitest.Script {
	return clitest.Prints("[" + strings.Join(messages, ",") + "]")
}

func success(fields string) string {
	return `{"type":"result","subtype":"success","is_error":false,` + fields + `}`
}

func assistant(text string) string {
	return `{"type":"assistant","message":{"content":[{"type":"text","text":` + clitest.Quote(text) + `}]}}`
}

func answering(t *testing.T) *clitest.Fake { return clitest.Claude(t, clitest.ClaudeSays("ok")) }
