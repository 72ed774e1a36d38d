package config_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/knadh/koanf/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/fault"
)

func TestFlagsBeatTheEnvironmentWhichBeatsFiles(t *testing.T) {
	t.Setenv("TURNOUT_APP__TEXTMODEL", "environment")
	t.Setenv("TURNOUT_APP__BIN", "environment")
	got := mustDecode(t,
		config.Flags("app.bin=flag=1"),
		config.YAML("app: {textModel: file, bin: file, port: 1, ratio: 1, fallback: [a, b]}"),
		config.YAML("app: {port: 2, fallback: [c]}"),
	)
	assert.Equal(t, app{TextModel: "environment", Bin: "flag=1", Port: 2, Ratio: 1, Fallback: []string{"c"}}, got.App)
}

func TestVariables(t *testing.T) {
	for name, test := range map[string]struct {
		yaml, variables string
		want            settings
	}{
		"give numbers and flags as text": {
			variables: "APP__RETRIES=0 APP__KEEP_WARM=true APP__TEXT_MODEL=5.10",
			want:      settings{App: app{Retries: new(0), KeepWarm: true, TextModel: "5.10"}},
		},
		"are no config without two underscores": {variables: "PORT=tcp://10.0.0.1:80"},
		"give a list with commas": {
			variables: "APP__FALLBACK=codex,local,",
			want:      settings{App: app{Fallback: []string{"codex", "local"}}},
		},
		"empty a list, and leave all else alone, when empty": {
			yaml:      "app: {bin: file, fallback: [a]}",
			variables: "APP__BIN= APP__RETRIES= APP__FALLBACK= APP__ENV__A=",
			want:      settings{App: app{Bin: "file", Fallback: []string{}, Env: map[string]string{}}},
		},
		"join the file's lane, or add one": {
			yaml:      "lanes: {prompt-gen/Work: {concurrency: 1, queue: 5}}",
			variables: "LANES__PROMPT_GEN_WORK__CONCURRENCY=2 LANES__EMBED__QUEUE=1",
			want:      settings{Lanes: map[string]lane{"prompt-gen/Work": {2, 5}, "embed": {0, 1}}},
		},
		"keep the case of env entries": {
			yaml:      "app: {env: {http_proxy: file, HOME: file}}",
			variables: "APP__ENV__HTTP_PROXY=upper APP__ENV__HOME=home",
			want:      settings{App: app{Env: map[string]string{"http_proxy": "file", "HTTP_PROXY": "upper", "HOME": "home"}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for variable := range strings.FieldsSeq(test.variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv("TURNOUT_"+name, value)
			}
			got := mustDecode(t, config.YAML(test.yaml))
			assert.Equal(t, test.want.App, got.App)
			assert.Equal(t, test.want.Lanes, got.Lanes)
		})
	}
}

func TestAWrongValueNamesItsSourceEvenIfOverridden(t *testing.T) {
	t.Setenv("TURNOUT_APP__TIMEOUT", "30")
	t.Setenv("TURNOUT_APP__BINN", "a")
	_, err := decode(config.Flags("app.timeout=1s", "app.retries=2.9"))
	require.ErrorContains(t, err, "environment: app.timeout: 30 has no unit")
	require.ErrorContains(t, err, `environment: app.BINN: unknown key: did you mean "bin"?`)
	assert.ErrorContains(t, err, "flag: app.retries: want a whole number")
}

func TestAFlagNeedsAValue(t *testing.T) {
	_, err := config.Load(config.Flags("app.bin"))
	require.ErrorIs(t, err, fault.Invalid)
	assert.ErrorContains(t, err, "write key=value")
}

func TestAPathCanHoldANameWithADot(t *testing.T) {
	got := mustDecode(t, config.Flags("app::modelMap::gpt-5.5=opus"))
	assert.Equal(t, map[string]string{"gpt-5.5": "opus"}, got.App.ModelMap)
}

func TestSetGivesAllButZeroFields(t *testing.T) {
	want := app{
		Timeout: time.Minute, Retries: new(0), Level: slog.LevelWarn, KeepWarm: true,
		Keys: []key{{Name: "a"}}, ModelMap: map[string]string{"a.b": "c"},
	}
	got := mustDecode(t, config.YAML("app: {bin: file, retries: 3}"), config.Set("", settings{App: want}))
	want.Bin = "file"
	assert.Equal(t, want, got.App)
}

func TestKoanfGivesOneSectionOfAService(t *testing.T) {
	k := koanf.New(".")
	require.NoError(t, k.Set("db.url", "not ours"))
	require.NoError(t, k.Set("ai.app.port", "80"))
	require.NoError(t, k.Set("ai.app.fallback", []string{"a"}))

	assert.Equal(t, app{Port: 80, Fallback: []string{"a"}}, mustDecode(t, config.Koanf(k, "ai")).App)
	assert.Zero(t, mustDecode(t, config.Koanf(k, "absent")).App)
}
