// Package cli is what the providers that run a command-line program share: its
// settings, its environment, a private folder, and the reading of its output.
package cli

import (
	"os/exec"
	"path/filepath"

	"github.com/turnout-go/turnout/fault"
)

// Concurrency is the default for a CLI's lane.
const Concurrency = 4

// DefaultSystem replaces a CLI's own system prompt, which is a coding agent's.
const DefaultSystem = "Answer the request directly. Output only the answer."

// Program is what is particular to one CLI.
type Program struct {
	// Name is the provider type's name.
	Name string
	// Install and Login tell a person what to run.
	Install, Login string
	// Withholds reports whether a variable of this process, named in upper case,
	// is kept from the CLI unless the config passes it.
	Withholds func(name string) bool
}

// Tool is a program with the settings of one instance.
type Tool struct {
	Config  Config
	program Program
}

// New checks the settings. It does not look for the program, which may be
// installed while the app runs.
func New(program Program, config Config) (*Tool, error) {
	config, err := config.resolved()
	return &Tool{Config: config, program: program}, err
}

// Configured reports whether the program exists.
func (t *Tool) Configured() bool {
	_, err := t.Path()
	return err == nil
}

// Path finds the program.
func (t *Tool) Path() (string, error) {
	bin := t.Config.Bin
	if isPath(bin) {
		path, err := exec.LookPath(bin)
		if err != nil {
			return "", t.missing("no program at %s", bin)
		}
		return path, nil
	}
	// exec.LookPath would search this process's PATH, which the config can replace.
	for _, dir := range filepath.SplitList(t.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, bin)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", t.missing("%q is not on PATH", bin)
}

func (t *Tool) missing(format string, args ...any) *fault.Error {
	return fault.Missing.Errorf(format, args...).WithFix(t.program.Install + `, or set the provider's "bin"`)
}
