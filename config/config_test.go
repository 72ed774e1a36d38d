package config_test

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/turnout-go/turnout/config"
)

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "TURNOUT_") {
			os.Unsetenv(name)
		}
	}
	goleak.VerifyTestMain(m)
}

// settings has a field of every kind.
type settings struct {
	App     app             `koanf:"app"`
	Lanes   map[string]lane `koanf:"lanes"`
	Later   config.Section  `koanf:"later"`
	Skipped string          `koanf:"-"`
}

type app struct {
	TextModel string            `koanf:"textModel" doc:"The model."`
	Bin       string            `koanf:"bin" config:"risky"`
	Timeout   time.Duration     `koanf:"timeout" min:"1"`
	Retries   *int              `koanf:"retries" min:"0"`
	Ratio     float64           `koanf:"ratio"`
	Port      uint16            `koanf:"port"`
	Level     slog.Level        `koanf:"level"`
	Fallback  []string          `koanf:"fallback"`
	On        []string          `koanf:"on" enum:"timeout,busy"`
	ModelMap  map[string]string `koanf:"modelMap"`
	Env       map[string]string `koanf:"env" config:"risky,secret,keepcase"`
	Keys      []key             `koanf:"keys"`
	Lane      *lane             `koanf:"lane"`
	KeepWarm  bool
}

type key struct {
	Name  string `koanf:"name"`
	Token string `koanf:"token" config:"risky,secret"`
}

type lane struct {
	Concurrency int `koanf:"concurrency" min:"1"`
	Queue       int `koanf:"queue"`
}

func decodeInto(target *settings, sources ...config.Source) (config.Section, error) {
	root, err := config.Load(sources...)
	if err != nil {
		return root, err
	}
	return root, root.Decode(target)
}

func decode(sources ...config.Source) (settings, error) {
	var decoded settings
	_, err := decodeInto(&decoded, sources...)
	return decoded, err
}

func mustDecode(t *testing.T, sources ...config.Source) settings {
	t.Helper()
	decoded, err := decode(sources...)
	require.NoError(t, err)
	return decoded
}

func Example() {
	root, err := config.Load(config.YAML("timeout: 30\nmodels: sonnet"))
	if err != nil {
		fmt.Println(err)
		return
	}
	var settings struct {
		Model   string        `koanf:"model"`
		Timeout time.Duration `koanf:"timeout"`
	}
	fmt.Println(root.Decode(&settings))
	// Output:
	// YAML text: models: unknown key: did you mean "model"? Use one of model, timeout
	// YAML text: timeout: 30 has no unit: write a duration such as "30s" or "30m"
}
