package mockapi

import (
	"fmt"
	"net/http"
	"time"
)

// SetUsage sets what codex is told when it asks for its plan's use. It does so
// when its chatgpt_base_url is [Server.URL].
func (s *Server) SetUsage(usage Quota) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage = usage
}

func (s *Server) reportUsage(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	usage := s.usage
	s.mu.Unlock()

	window := func(w Window, length time.Duration) string {
		return fmt.Sprintf(`{"used_percent": %v, "limit_window_seconds": %.0f, "reset_after_seconds": %.0f, "reset_at": %d}`,
			w.Percent, length.Seconds(), time.Until(w.ResetsAt).Seconds(), w.ResetsAt.Unix())
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"plan_type": "plus", "rate_limit": {"allowed": true, "limit_reached": false, "primary_window": %s, "secondary_window": %s}}`,
		window(usage.FiveHour, 5*time.Hour), window(usage.SevenDay, 7*24*time.Hour))
}
