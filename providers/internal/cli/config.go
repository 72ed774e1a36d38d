package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Config is the settings of an instance of a CLI provider.
type Config struct {
	// Bin is the program: a path, or a name to find on PATH.
	Bin string `koanf:"bin" config:"risky" doc:"The program: a path, or a name to find on PATH."`
	// TextModel serves requests that name no model, or one of another vendor.
	// Empty leaves the choice to the CLI.
	TextModel string `koanf:"textModel" doc:"The model for requests that name none, or one of another vendor."`
	// ModelMap turns a request's model id into the CLI's, before any other rule.
	ModelMap map[string]string `koanf:"modelMap" doc:"A request's model id, to the CLI's."`
	// Timeout bounds one call, without its wait in the lane.
	Timeout time.Duration `koanf:"timeout" min:"1" doc:"The longest that one call may run."`
	// WorkDir is where the private temp dirs are made. Empty means the system's.
	WorkDir string `koanf:"workDir" config:"risky" doc:"Where the private temp dirs are made."`
	// Env is added to the CLI's environment. A value that is "${NAME}" is taken
	// from this process's own.
	Env map[string]string `koanf:"env" config:"risky,secret,keepcase" doc:"Variables for the CLI. ${NAME} passes on one of this process."`
}

// Defaults returns the settings of a CLI called bin.
func Defaults(bin string) Config {
	return Config{Bin: bin, Timeout: 10 * time.Minute}
}

// Model returns the CLI's name for the model that a request names. native
// returns that name for an id of the CLI's own vendor, and else "".
func (c Config) Model(requested string, native func(id string) string) string {
	if mapped, ok := c.ModelMap[requested]; ok {
		requested = mapped
	} else if requested = native(requested); requested == "" {
		requested = c.TextModel
	}
	// A name in the config may have a vendor's prefix too.
	return cmp.Or(native(requested), requested)
}

// resolved returns c with its references filled in and its paths absolute, as
// a child runs in a folder of its own.
func (c Config) resolved() (resolved Config, err error) {
	if c.Env, err = resolveEnv(c.Env); err != nil {
		return Config{}, err
	}
	if c.WorkDir, err = absolute(cmp.Or(c.WorkDir, os.TempDir())); err != nil {
		return Config{}, fmt.Errorf("workDir: %w", err)
	}
	if !isPath(c.Bin) {
		return c, nil
	}
	if c.Bin, err = absolute(c.Bin); err != nil {
		return Config{}, fmt.Errorf("bin: %w", err)
	}
	return c, nil
}

func isPath(bin string) bool { return strings.ContainsAny(bin, "/"+string(filepath.Separator)) }

func absolute(path string) (string, error) {
	path, err := expandHome(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func expandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~/")
	if !ok {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}
