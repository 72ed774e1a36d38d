package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/fault"
)

// configFile is the file that a command uses. Its path is empty if there is none.
type configFile struct {
	path string
	// found marks a file that merely lay in the current folder.
	found bool
}

func (f configFile) source() config.Source {
	if f.path == "" {
		return config.Source{}
	}
	return config.File(f.path)
}

func findConfig(named string) (configFile, error) {
	if path := cmp.Or(named, os.Getenv("TURNOUT_CONFIG")); path != "" {
		return configFile{path: path}, nil
	}
	if path, err := configIn(".", "turnout"); path != "" || err != nil {
		return configFile{path: path, found: true}, err
	}
	dir, err := userDir("XDG_CONFIG_HOME", ".config")
	if err != nil {
		return configFile{}, nil //nolint:nilerr // Without a home there is no user's config.
	}
	path, err := configIn(dir, "turnout", "config")
	return configFile{path: path}, err
}

func configIn(dir string, names ...string) (string, error) {
	var found []string
	for _, name := range names {
		for _, extension := range []string{".yaml", ".yml", ".json", ".toml"} {
			path := filepath.Join(dir, name+extension)
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				found = append(found, path)
			}
		}
	}
	if len(found) > 1 {
		return "", fault.Invalid.Errorf("more than one config file: %s", strings.Join(found, ", ")).
			WithFix("keep one, or name one with --config")
	}
	return strings.Join(found, ""), nil
}

// userDir returns Turnout's folder under one of the XDG base folders.
func userDir(variable, underHome string) (string, error) {
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "turnout"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, underHome, "turnout"), err
}
