package cli

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	longestHandshake = 15 * time.Second
	firstPause       = time.Minute
	longestPause     = time.Hour
)

// ErrNotSent means that no warm process took the prompt, so that a process of
// its own may have it.
var ErrNotSent = errors.New("the prompt was not sent")

// Handshake bounds what a warm process does before it gets a prompt, leaving the
// call that waits for it time to be answered in another way.
func (t *Tool) Handshake(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, min(longestHandshake, t.Config.Timeout/2))
}

// Handshakes remembers whether a CLI can be kept warm, so that with an old one,
// or a wrapper, calls do not each pay to find out. The zero value is ready.
type Handshakes struct {
	mu sync.Mutex
	// proven is set while the last handshake succeeded.
	proven      bool
	pause       time.Duration
	pausedUntil time.Time
}

// WorthTrying reports whether to start a warm process.
func (h *Handshakes) WorthTrying() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !time.Now().Before(h.pausedUntil)
}

// Record notes how a handshake went. One failure after a success is put down to
// that process.
func (h *Handshakes) Record(succeeded bool) {
	h.mu.Lock()
	defer h.mu.Unlock()

	switch {
	case succeeded:
		h.pause, h.pausedUntil = 0, time.Time{}
	case !h.proven && !time.Now().Before(h.pausedUntil):
		h.pause = min(max(firstPause, 2*h.pause), longestPause)
		h.pausedUntil = time.Now().Add(h.pause)
	}
	h.proven = succeeded
}
