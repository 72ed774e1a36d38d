//go:build unix

package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func TestADiagnosisStopsAtTheFirstFailureAndSaysWhatToDo(t *testing.T) {
	for check, tc := range map[string]struct {
		spoil func(*clitest.Fake)
		fix   string
	}{
		"installed":   {func(f *clitest.Fake) { f.Config.Bin = "absent" }, "npm install"},
		"work folder": {func(f *clitest.Fake) { f.Config.WorkDir = f.WriteHome("a-file", "") }, "workDir"},
		"version":     {func(f *clitest.Fake) { f.On("--version", clitest.Script{Stderr: "broken", Exit: 1}) }, "npm install"},
	} {
		fake := programs["claude"].answering(t)
		tc.spoil(fake)
		findings := fake.Diagnose()

		last := findings[len(findings)-1]
		assert.Equal(t, check, last.Check)
		assert.False(t, last.OK, check)
		assert.Contains(t, last.Fix, tc.fix)
	}
}
