package mockapi

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// TokenPath is the OAuth refresh endpoint. codex uses it when
// CODEX_REFRESH_TOKEN_URL_OVERRIDE is [Server.URL] followed by this path. The
// first refresh hands out "access-1" and "refresh-1", and so on.
const TokenPath = "/oauth/token"

type tokenGrant struct {
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
}

// TokenRefreshes returns how many times a login was refreshed at [TokenPath].
func (s *Server) TokenRefreshes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refreshes
}

func (s *Server) refreshToken(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	s.refreshes++
	number := s.refreshes
	s.mu.Unlock()

	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(tokenGrant{
		AccessToken:  fmt.Sprintf("access-%d", number),
		RefreshToken: fmt.Sprintf("refresh-%d", number),
	})
}
