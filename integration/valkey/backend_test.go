//go:build linux

package valkey_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The prompts that the backend does not simply answer.
const (
	hang  = "please-hang"
	limit = "please-limit"
)

// An answer is 5 tokens, and costs $4 of the $10 that its call reserves.
const (
	answer = `{"choices":[{"message":{"role":"assistant","content":"ok"},"finish_reason":"stop"}],
		"usage":{"prompt_tokens":1,"completion_tokens":4}}`
	answerUSD = 4
	maxTokens = 10
)

// A backend is an OpenAI host that counts its requests.
type backend struct {
	url string

	mu    sync.Mutex
	tally tally
}

type tally struct{ total, inFlight, peak int }

func startBackend(t *testing.T) *backend {
	b := &backend{}
	host := httptest.NewServer(b)
	t.Cleanup(host.Close)
	b.url = host.URL
	return b
}

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	b.count(1)
	if bytes.Contains(body, []byte(hang)) {
		<-r.Context().Done()
	}
	time.Sleep(poll) // The model's work, which makes calls overlap.
	b.count(-1)

	w.Header().Set("Content-Type", "application/json")
	if bytes.Contains(body, []byte(limit)) {
		w.Header().Set("Retry-After", "240")
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = io.WriteString(w, `{"error":{"message":"slow down"}}`)
		return
	}
	_, _ = io.WriteString(w, answer)
}

func (b *backend) count(change int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tally.total += max(change, 0)
	b.tally.inFlight += change
	b.tally.peak = max(b.tally.peak, b.tally.inFlight)
}

func (b *backend) seen() tally {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.tally
}

func (b *backend) awaitInFlight(t *testing.T, want int) {
	t.Helper()
	require.Eventually(t, func() bool { return b.seen().inFlight == want }, patience, poll)
}
