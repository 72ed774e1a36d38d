package api_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/fx"
	"go.uber.org/goleak"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/providers/anthropic"
	"github.com/turnout-go/turnout/providers/openai"
)

func TestMain(m *testing.M) {
	os.Clearenv() // No key or proxy of the developer's.
	goleak.VerifyTestMain(m)
}

var hi = promptgen.Request{Prompt: "hi"}

type sent struct {
	url, body string
	header    http.Header
}

// A host records its requests. It can listen, or be a client's transport.
type host struct {
	reply http.HandlerFunc
	url   string

	mu  sync.Mutex
	got []sent
}

func listen(t *testing.T, reply http.HandlerFunc) *host {
	h := &host{reply: reply}
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	h.url = server.URL + "/v1"
	return h
}

func (h *host) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	h.mu.Lock()
	h.got = append(h.got, sent{r.URL.String(), string(body), r.Header})
	h.mu.Unlock()
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	h.reply(w, r)
}

func (h *host) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

// inPlaceOfTheNetwork gives h every request, whatever its URL.
func (h *host) inPlaceOfTheNetwork() fx.Option {
	return providers.WithHTTPClient(&http.Client{Transport: h})
}

func (h *host) requests() []sent {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.got)
}

func replies(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func fails(status int, message string, header ...string) http.HandlerFunc {
	return replies(status, fmt.Sprintf(`{"error":{"message":%q}}`, message), header...)
}

func stallsAfter(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, body)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
}

// says answers with text, in a stream if one is asked for.
func (f format) says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"stream":true`) {
			_, _ = io.WriteString(w, f.opening+f.delta(text)+f.closing(text))
		} else {
			_, _ = io.WriteString(w, f.answer(text))
		}
	}
}

// at returns the settings of an instance at url.
func (f format) at(url string) string { return fmt.Sprintf("%s, baseUrl: %q", f.settings, url) }

// chainOf has the instances a and, if there are settings for it, b. Neither is retried.
func chainOf(instances ...string) config.Source {
	yaml := "providers:\n  a: {" + instances[0] + "}\n"
	if len(instances) > 1 {
		yaml += "  b: {" + instances[1] + "}\npromptGen: {defaultProvider: a, fallback: b}"
	}
	return config.Merge(config.YAML(yaml), config.Set("promptGen.retries", 0))
}

func start(t *testing.T, source config.Source, options ...fx.Option) *turnout.App {
	t.Helper()
	app, err := turnout.Start(t.Context(), source, append(options, anthropic.Module, openai.Module)...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, app.Stop(context.Background())) })
	return app
}

type streamed struct {
	starts []string
	text   string
	result *promptgen.Result
}

func stream(ctx context.Context, app *turnout.App, req promptgen.Request) (s streamed, _ error) {
	for event, err := range app.PromptGen.Stream(ctx, req) {
		if err != nil {
			return s, err
		}
		if event.Type == promptgen.EventStart {
			s.starts = append(s.starts, event.Provider)
		}
		s.text, s.result = s.text+event.Text, event.Result
	}
	return s, nil
}
