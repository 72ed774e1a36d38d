package gateway

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/turnout-go/turnout/event"
)

const (
	keptLatencies = 120
	keptFallbacks = 12
)

// history is what has happened lately, for the status page.
type history struct {
	mu        sync.Mutex
	latencies []latency
	fallbacks []fallback
	storeDown bool
}

type latency struct {
	At       time.Time `json:"at"`
	Provider string    `json:"provider"`
	Millis   float64   `json:"ms"`
	Failed   bool      `json:"failed"`
}

type fallback struct {
	At     time.Time `json:"at"`
	From   string    `json:"from"`
	To     string    `json:"to"`
	Reason string    `json:"reason"`
}

func (h *history) observe(_ context.Context, e event.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch e := e.(type) {
	case event.Attempt:
		if e.Reached && !e.Cancelled {
			h.latencies = keep(h.latencies, keptLatencies, latency{time.Now(), e.Provider, e.Ran.Seconds() * 1000, e.Class != ""})
		}
	case event.Fallback:
		h.fallbacks = keep(h.fallbacks, keptFallbacks, fallback{time.Now(), e.From, e.To, cmp.Or(string(e.Reason), string(e.Class), "hedge")})
	case event.StoreDown:
		h.storeDown = true
	case event.StoreUp:
		h.storeDown = false
	}
}

func keep[T any](list []T, most int, latest T) []T {
	return append(list[max(len(list)-most+1, 0):], latest)
}

func (h *history) fill(s *status) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s.Latencies, s.Fallbacks, s.StoreDown = slices.Clone(h.latencies), slices.Clone(h.fallbacks), h.storeDown
}
