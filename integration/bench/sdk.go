//go:build bench && linux

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/integration/realcli"
)

// sdk starts the node process that serves a mode of peers/modes.js, until the
// test ends. That process times the calls itself.
func (w *workload) sdk(mode string) client {
	script, err := filepath.Abs("peers/main.js")
	require.NoError(w.t, err)
	binary := realcli.Claude(w.t)
	if w.cli == "codex" {
		binary = realcli.Codex(w.t)
	}

	node := exec.Command("node", script, mode, binary)
	node.Dir, node.Env, node.Stderr = w.t.TempDir(), w.leanEnv(), os.Stderr
	stdin, err := node.StdinPipe()
	require.NoError(w.t, err)
	stdout, err := node.StdoutPipe()
	require.NoError(w.t, err)
	require.NoError(w.t, node.Start())
	w.t.Cleanup(func() {
		stdin.Close()
		assert.NoError(w.t, node.Wait())
	})

	jobs, reports := json.NewEncoder(stdin), json.NewDecoder(stdout)
	return func(j job) (done report, err error) {
		if err = jobs.Encode(j); err == nil {
			err = reports.Decode(&done)
		}
		if err != nil {
			return report{}, fmt.Errorf("the %s peer: %w", mode, err)
		}
		return done, nil
	}
}
