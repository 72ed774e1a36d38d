package realcli

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Server returns the path of a program from the packages in conda.txt. A variable
// may name another, as LLAMA_SERVER does for "llama-server".
func Server(tb testing.TB, name string) string {
	tb.Helper()
	variable := strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	installed := filepath.Join(moduleRoot(tb), ".conda", "bin", name)
	path, err := exec.LookPath(cmp.Or(os.Getenv(variable), installed))
	if err != nil {
		tb.Fatalf(`realcli: %v: run "make test-integration", or set %s to a binary's absolute path`, err, variable)
	}
	return path
}
