//go:build bench && linux

package bench

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/turnout-go/turnout/integration/bench/trial"
)

const (
	waves    = 8
	waveSize = 256
)

// connectionsOpened sends the waves through Turnout's own transport, over loopback.
func connectionsOpened(t *testing.T, load trial.Load) float64 {
	prompt := load.Prompt()
	host := trial.NewHost(trial.Chat, prompt)
	server := httptest.NewUnstartedServer(inWaves(host))
	var opened atomic.Int64
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()

	client := turnoutAt(t, server.URL, trial.Chat)
	for range waves {
		answers := make([]string, waveSize)
		group, ctx := errgroup.WithContext(t.Context())
		for i := range answers {
			group.Go(func() (err error) {
				answers[i], err = client(ctx, prompt)
				return err
			})
		}
		require.NoError(t, group.Wait())
		for _, answer := range answers {
			require.Equal(t, host.Answer, answer)
		}
	}
	return float64(opened.Load())
}

// inWaves answers no call before its whole wave has come, so that each needs a connection.
func inWaves(host *trial.Host) http.HandlerFunc {
	var arrived atomic.Int64
	release := make(chan struct{}, waveSize)
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if arrived.Add(1)%waveSize == 0 {
			for range waveSize {
				release <- struct{}{}
			}
		}
		select {
		case <-release:
			w.Header().Set("Content-Type", host.ContentType)
			_, _ = io.WriteString(w, host.Body)
		case <-r.Context().Done():
		}
	}
}
