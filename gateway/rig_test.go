package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/fx"
	"go.uber.org/goleak"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/gateway"
	"github.com/turnout-go/turnout/providers/providertest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	chat      = "/v1/chat/completions"
	responses = "/v1/responses"
	messages  = "/v1/messages"

	chain = "providers: {a: {}, b: {}}\npromptGen: {defaultProvider: a, fallback: [b], retries: 0}\n"
	hi    = `"messages": [{"role": "user", "content": "hi"}]`
)

var (
	endpoints = []string{chat, responses, messages}
	saysOK    = providertest.Says("o", "k")
)

// ask returns a request that each endpoint takes.
func ask(model string, stream bool) string {
	return fmt.Sprintf(`{"model": %q, "stream": %t, "input": "hi", %s}`, model, stream, hi)
}

// A rig is a gateway with the provider types a and b.
type rig struct {
	*turnout.App
	handler *gateway.Handler
	a, b    *providertest.Fake
	path    string
}

func open(t *testing.T, yaml string, a, b providertest.Step, options ...fx.Option) *rig {
	t.Helper()
	r, err := tryOpen(t, yaml, a, b, options...)
	require.NoError(t, err)
	return r
}

func tryOpen(t *testing.T, yaml string, a, b providertest.Step, options ...fx.Option) (r *rig, err error) {
	r = &rig{a: providertest.Always(a), b: providertest.Always(b), path: filepath.Join(t.TempDir(), "turnout.yaml")}
	require.NoError(t, os.WriteFile(r.path, []byte(yaml), 0o600))
	options = append(options, r.a.Module("a"), r.b.Module("b"), gateway.Module, fx.Populate(&r.handler))
	if r.App, err = turnout.Start(t.Context(), config.File(r.path), options...); err == nil {
		t.Cleanup(func() { require.NoError(t, r.Stop(context.Background())) })
	}
	return r, err
}

func (r *rig) reload(t *testing.T, yaml string) error {
	require.NoError(t, os.WriteFile(r.path, []byte(yaml), 0o600))
	return r.Providers.Reload(t.Context())
}

// send makes a GET if there is no body. The headers are names and values in turn.
func (r *rig) send(path, body string, headers ...string) *httptest.ResponseRecorder {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	req := httptest.NewRequestWithContext(context.Background(), method, "http://localhost"+path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return r.take(req)
}

func (r *rig) take(req *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	r.handler.ServeHTTP(reply, req)
	return reply
}

func spendFile(t *testing.T) string {
	return fmt.Sprintf("spendFile: %q", filepath.Join(t.TempDir(), "spend.json"))
}

// mock serves on loopback until the test ends, and returns the URL.
func mock(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}
