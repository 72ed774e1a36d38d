package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheGatewayAnswersUnderItsPrefix(t *testing.T) {
	reply := httptest.NewRecorder()
	body := strings.NewReader(`{"messages": [{"role": "user", "content": "Say ok."}]}`)

	require.NoError(t, run(t.Context(), func(mux http.Handler) error {
		mux.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://localhost/ai/v1/messages", body))
		return nil
	}))

	assert.Equal(t, "echo", reply.Header().Get("Turnout-Provider"))
	assert.Contains(t, reply.Body.String(), `"text":"[echo: no model was asked] Say ok."`)
}
