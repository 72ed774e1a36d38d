//go:build linux

package integration_test

import (
	"bytes"
	"image"
	"image/png"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/integration/rig"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/route"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A user is a rig with an app, whose calls go to one provider.
type user struct {
	*rig.Rig
	t        *testing.T
	provider string
	sources  []config.Source
	app      *turnout.App
}

// as is a user whose provider has the default settings, and so warm processes.
func as(t *testing.T, provider string) *user {
	return &user{Rig: rig.New(t), t: t, provider: provider, sources: []config.Source{config.Set("promptGen.retries", 0)}}
}

// perCall gives each call a process of its own.
func (u *user) perCall() *user {
	u.sources = append(u.sources, config.Set("providers."+u.provider+".warm", 0))
	return u
}

func onBothPaths(t *testing.T, provider string, test func(*testing.T, *user)) {
	t.Run("warm", func(t *testing.T) { test(t, as(t, provider)) })
	t.Run("per call", func(t *testing.T) { test(t, as(t, provider).perCall()) })
}

func forEachCLI(t *testing.T, test func(*testing.T, *user)) {
	for _, provider := range []string{"claude", "codex"} {
		t.Run(provider, func(t *testing.T) { onBothPaths(t, provider, test) })
	}
}

func forEachWarmCLI(t *testing.T, test func(*testing.T, *user)) {
	for _, provider := range []string{"claude", "codex"} {
		t.Run(provider, func(t *testing.T) { test(t, as(t, provider)) })
	}
}

// set changes one of the provider's settings, before the first call.
func (u *user) set(key, value string) {
	u.sources = append(u.sources, config.Set("providers."+u.provider+"."+key, value))
}

func (u *user) started() *turnout.App {
	if u.app == nil {
		u.app = u.Start(u.sources...)
	}
	return u.app
}

func (u *user) try(req promptgen.Request) (promptgen.Result, error) {
	return u.started().PromptGen.Generate(u.t.Context(), req, route.Via(u.provider))
}

func (u *user) generate(req promptgen.Request) promptgen.Result {
	u.t.Helper()
	result, err := u.try(req)
	require.NoError(u.t, err)
	return result
}

func (u *user) ask(prompt string) promptgen.Result {
	u.t.Helper()
	return u.generate(promptgen.Request{Prompt: prompt})
}

func smallPNG(t testing.TB) []byte {
	var encoded bytes.Buffer
	require.NoError(t, png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 16, 16))))
	return encoded.Bytes()
}
