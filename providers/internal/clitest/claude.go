//go:build unix

package clitest

import "testing"

// Claude installs a fake claude that follows script for a prompt.
func Claude(t *testing.T, script Script) *Fake {
	t.Helper()
	return newFake(t, "claude", claudeScripts(script))
}

func claudeScripts(script Script) scripts {
	return scripts{
		anyRun:        script,
		"--version":   Prints("2.1.0 (Claude Code)"),
		"auth status": Prints(`{"loggedIn":true,"authMethod":"claude.ai"}`),
	}
}

// ClaudeSays is the script of a claude that answers text.
func ClaudeSays(text string) Script {
	return Prints(`[{"type":"result","subtype":"success","is_error":false,"result":` + Quote(text) + `}]`)
}
