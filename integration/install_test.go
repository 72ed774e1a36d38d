//go:build linux

package integration_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/integration/rig"
)

const modulePath = "github.com/turnout-go/turnout"

// A newcomer has Go, and the project only as a git repository.
type newcomer struct {
	t    *testing.T
	repo string
	// env is for the go command, which needs this machine's proxy and caches.
	env []string
}

// newNewcomer commits the files as they are now, so that the test covers work
// that is not committed yet.
func newNewcomer(t *testing.T) newcomer {
	n := newcomer{t: t, repo: t.TempDir(), env: os.Environ()}
	for name := range strings.SplitSeq(strings.Trim(n.run("..", "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00"), "\x00") {
		if data, err := os.ReadFile(filepath.Join("..", name)); err == nil {
			require.NoError(t, os.MkdirAll(filepath.Join(n.repo, filepath.Dir(name)), 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(n.repo, name), data, 0o700))
		}
	}
	n.run(n.repo, "git", "init", "-q", "-b", "main")
	n.run(n.repo, "git", "add", ".")
	n.run(n.repo, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Snapshot")

	// A module cache of its own keeps these versions out of the real one, which
	// then serves the other modules.
	n.run("..", "go", "mod", "download")
	cache := strings.TrimSpace(n.run("..", "go", "env", "GOMODCACHE"))
	proxy := strings.TrimSpace(n.run("..", "go", "env", "GOPROXY"))
	n.env = append(n.env,
		"GOMODCACHE="+t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "GOSUMDB=off",
		"GOPROXY=file://"+filepath.Join(cache, "cache", "download")+","+proxy,
		"GOPRIVATE="+modulePath, "GIT_CONFIG_COUNT=1",
		fmt.Sprintf("GIT_CONFIG_KEY_0=url.file://%s.insteadOf", n.repo), "GIT_CONFIG_VALUE_0=https://"+modulePath,
	)
	return n
}

func (n newcomer) run(dir, program string, args ...string) string {
	n.t.Helper()
	cmd := exec.CommandContext(n.t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, n.env
	output, err := cmd.CombinedOutput()
	require.NoError(n.t, err, "%s %s:\n%s", program, args, output)
	return string(output)
}

func TestGoGetAndGoInstallGiveWorkingPrograms(t *testing.T) {
	n := newNewcomer(t)
	bin, project := t.TempDir(), t.TempDir()
	n.env = append(n.env, "GOBIN="+bin)
	hello, err := os.ReadFile("../examples/hello/main.go")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(project, "main.go"), hello, 0o600))

	n.run(project, "go", "install", modulePath+"/cmd/turnout@main")
	n.run(project, "go", "mod", "init", "example.com/hello")
	n.run(project, "go", "get", modulePath+"@main")
	n.run(project, "go", "mod", "tidy")
	n.run(project, "go", "install", ".")

	r := rig.New(t)
	n.env = os.Environ()
	assert.Equal(t, "claude says: pong\n", n.run(project, filepath.Join(bin, "hello")))
	assert.Contains(t, n.run(project, filepath.Join(bin, "turnout"), "generate", "hi"), "pong\nanswered by claude")
	assert.Contains(t, n.run(project, filepath.Join(bin, "turnout"), "--version"), "v0.0.0-")
	assert.Equal(t, 2, r.API.Received())
}

func TestMakeRunOnAMachineWithNeitherCLI(t *testing.T) {
	n := newNewcomer(t)
	bin := t.TempDir()
	for _, name := range []string{"go", "sh", "git"} {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(bin, name)))
	}
	buildCache := strings.TrimSpace(n.run(n.repo, "go", "env", "GOCACHE"))
	n.env = append(n.env, "PATH="+bin, "HOME="+t.TempDir(), "GOCACHE="+buildCache, "CGO_ENABLED=0")

	output := n.run(n.repo, "make", "run", `PROMPT=it's "quoted"; true`)

	assert.Contains(t, output, `claude: "claude" is not on PATH`)
	assert.Contains(t, output, `codex: "codex" is not on PATH`)
	assert.Contains(t, output, "[echo: no model was asked] it's \"quoted\"; true\nanswered by echo")
}
