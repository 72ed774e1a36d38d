package api_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/providers/openai"
)

func TestAKeyGoesOnlyToItsOwnHost(t *testing.T) {
	forEachFormat(t, func(t *testing.T, f format) {
		t.Setenv(f.keyEnv, "usual-key\n")
		t.Setenv("MY_KEY", "my-key")
		vendor, _ := strings.CutSuffix(f.vendorURL, f.path)
		for settings, want := range map[string]string{
			f.settings:                                                   "usual-key",
			f.at(vendor + "/v1/"):                                        "usual-key",
			f.at(vendor + ".invalid/v1"):                                 "",
			f.at("http" + vendor[len("https"):]):                         "",
			f.at("https://host.invalid") + ", apiKeyEnv: MY_KEY":         "my-key",
			f.settings + `, headers: {` + f.keyHeader + `: "${MY_KEY}"}`: "my-key",
		} {
			h := &host{reply: f.says("ok")}
			_, err := start(t, chainOf(settings), h.inPlaceOfTheNetwork()).PromptGen.Generate(t.Context(), hi)

			require.NoError(t, err, settings)
			got := h.requests()[0]
			assert.Equal(t, want, strings.TrimPrefix(got.header.Get(f.keyHeader), "Bearer "), settings)
			if want == "usual-key" {
				assert.Equal(t, f.vendorURL, got.url)
			} else {
				assert.NotContains(t, fmt.Sprint(got), "usual-key", settings)
			}
		}
	})
}

func TestWithoutItsKeyAnInstanceStartsAndSendsNothing(t *testing.T) {
	t.Setenv("TWO_LINES", "a\nb")
	for settings, want := range map[string]string{
		"type: anthropic":                    "ANTHROPIC_API_KEY is not set",
		"type: openai, apiKeyEnv: TWO_LINES": "characters that no key has",
		chat.at("https://host.invalid") + `, headers: {A: "${ABSENT}"}`: "ABSENT is not set",
	} {
		h := &host{}
		app := start(t, chainOf(settings), h.inPlaceOfTheNetwork())
		_, err := app.PromptGen.Generate(t.Context(), hi)

		require.ErrorIs(t, err, fault.Auth)
		require.ErrorContains(t, err, want)
		assert.False(t, app.Providers.List()[0].Configured)
		findings, err := app.Providers.Diagnose(t.Context(), "a")
		require.NoError(t, err)
		assert.Contains(t, findings[0].Detail, want)
		assert.Empty(t, h.requests())
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	follows := providers.WithHTTPClient(&http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return nil },
	})
	forEachFormat(t, func(t *testing.T, f format) {
		elsewhere := listen(t, f.says("ok"))
		h := listen(t, replies(http.StatusTemporaryRedirect, "", "Location", elsewhere.url))
		for _, client := range []fx.Option{fx.Options(), follows} {
			_, err := start(t, chainOf(f.at(h.url)), client).PromptGen.Generate(t.Context(), hi)
			require.ErrorIs(t, err, fault.Missing)
		}
		assert.Empty(t, elsewhere.requests())
	})
}

func TestNoKeyIsInAnErrorALogOrADiagnosis(t *testing.T) {
	t.Setenv("MY_KEY", "SECRET-of-the-variable")
	quotesAll := func(w http.ResponseWriter, r *http.Request) {
		quoted := fmt.Sprint(r.URL.RawQuery, r.URL.Query()["key"], r.Header["Authorization"], r.Header["X-Api-Key"], r.Header["X-Token"])
		fails(http.StatusUnauthorized, quoted)(w, r)
	}
	hangsUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	forEachFormat(t, func(t *testing.T, f format) {
		for want, reply := range map[string]http.HandlerFunc{"[redacted]": quotesAll, "EOF": hangsUp} {
			var shown strings.Builder
			h := listen(t, reply)
			settings := f.at(h.url+"?key=SECRET+in%2Fquery&SECRET-bare") + ", apiKeyEnv: MY_KEY, headers: {X-Token: Token SECRET-header}"
			app := start(t, chainOf(settings), fx.Supply(slog.New(slog.NewTextHandler(&shown, nil))))

			_, err := app.PromptGen.Generate(t.Context(), hi)
			require.ErrorContains(t, err, want)
			findings, _ := app.Providers.Diagnose(t.Context(), "a")
			assert.NotContains(t, fmt.Sprint(shown.String(), err, findings), "SECRET")
			assert.Equal(t, f.path+"?key=SECRET+in%2Fquery&SECRET-bare", h.requests()[0].url)
		}
	})
}

func TestABadSettingFailsTheStartAndIsNotQuoted(t *testing.T) {
	for settings, want := range map[string]string{
		`baseUrl: "host.invalid/v1?key=SECRET"`: "baseUrl: want a URL",
		"apiKeyEnv: sk-SECRET":                  "want the name of a variable",
		`headers: {"a b": SECRET}`:              "no valid header",
		"preset: azure":                         "needs a baseUrl",
		"preset: olama":                         `did you mean "ollama"`,
	} {
		_, err := turnout.Start(t.Context(), chainOf("type: openai, "+settings), openai.Module)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "SECRET")
	}
}

func TestADiagnosisListsTheModelsAndSendsNoPrompt(t *testing.T) {
	forEachFormat(t, func(t *testing.T, f format) {
		for status, fix := range map[int]string{200: "", 404: "", 401: "apiKeyEnv", 503: "check that it runs"} {
			h := listen(t, replies(status, "{}"))
			findings, err := start(t, chainOf(f.at(h.url))).Providers.Diagnose(t.Context(), "a")

			require.NoError(t, err)
			assert.Equal(t, providers.Finding{Check: "key", OK: true, Detail: "none is sent"}, findings[0])
			assert.Equal(t, fix == "", findings[1].OK, status)
			assert.Contains(t, findings[1].Fix, fix)
			assert.Equal(t, "/v1/models", h.requests()[0].url)
		}
	})
}
