//go:build unix

package main

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServeTakesANewKeyAndStopsOnSIGTERM(t *testing.T) {
	home := t.TempDir()
	commands := filepath.SplitList(os.Getenv("PATH"))[0] // TestMain's own.
	turnout := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(commands, "turnout"), append(args, "--json")...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + commands}
		return cmd
	}
	var said struct{ Key, SHA256, URL string }
	made, err := turnout("key").Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(made, &said))
	yaml := "providers: {echo: {}}\ngateway: {keys: {k: {sha256: '" + said.SHA256 + "'}}}"
	require.NoError(t, os.WriteFile(filepath.Join(home, "c.yaml"), []byte(yaml), 0o600))

	serve := turnout("serve", "--config", "c.yaml", "--listen", "127.0.0.1:0")
	stdout, err := serve.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, serve.Start())
	require.NoError(t, json.NewDecoder(stdout).Decode(&said))
	for key, want := range map[string]int{said.Key: http.StatusOK, said.SHA256: http.StatusUnauthorized} {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, said.URL+"/v1/responses", strings.NewReader(`{"input": "hi"}`))
		require.NoError(t, err)
		req.Header.Set("X-Api-Key", key)
		reply, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		assert.Equal(t, want, reply.StatusCode)
	}
	require.NoError(t, serve.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, serve.Wait())
}
