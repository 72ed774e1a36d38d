//go:build bench && linux

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOneShot(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "turnout")
	build := exec.CommandContext(t.Context(), "go", "build", "-C", "../..", "-o", binary, "./cmd/turnout")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)

	var all []*contender
	for _, cli := range []struct{ name, command string }{{"claude", "`claude -p`"}, {"codex", "`codex exec`"}} {
		t.Run(cli.name, func(t *testing.T) {
			w := newWorkload(t, cli.name)
			generate := w.command(os.Environ(), atExit, func(c call) []string {
				return []string{binary, "generate", "--json", "--provider", cli.name, "--system", c.System, "--model", c.Model}
			})
			pair := []*contender{
				{name: "`turnout generate -p " + cli.name + "`", client: generate, calls: 15},
				{name: cli.command, client: w.plainCLI(atExit), calls: 15},
			}
			w.race(pair...)
			all = append(all, pair...)
		})
	}
	publish(t, timesTable(all...))
}
