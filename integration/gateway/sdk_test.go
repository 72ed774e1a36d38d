//go:build linux

package gateway_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/integration/mockapi"
)

const (
	system   = "You know the timetable."
	question = "Which platform for Zug?"
	toolName = "find_platform"
)

var toolProperties = map[string]any{"to": map[string]string{"type": "string"}}

// A conversation is held in one SDK's own types, as its documentation shows.
type conversation interface {
	// stream makes a call, and adds the reply to the conversation.
	stream() (turn, error)
	addResult(callID, result string)
	// rejection requires the SDK's own error type, and returns its response.
	rejection(error) *http.Response
}

type turn struct {
	pieces []string
	calls  []toolCall
}

type toolCall struct{ id, name, input string }

func forEachSDK(t *testing.T, test func(*testing.T, *site, conversation)) {
	for _, sdk := range []struct {
		name    string
		backend func(*testing.T) *site
		open    func(*testing.T, *site) conversation
	}{
		{"Chat Completions", backedByMessages, openChat},
		{"Responses", backedByMessages, openResponses},
		{"Messages", backedByResponses, openMessages},
	} {
		t.Run(sdk.name, func(t *testing.T) {
			s := sdk.backend(t)
			test(t, s, sdk.open(t, s))
		})
	}
}

func TestAnSDKStreamsAToolRoundTrip(t *testing.T) {
	forEachSDK(t, func(t *testing.T, s *site, c conversation) {
		s.callOnce(toolName, `{"to":"Zug"}`)

		first, err := c.stream()
		require.NoError(t, err)
		assert.Equal(t, []string{"Let me look."}, first.pieces)
		require.Len(t, first.calls, 1)
		call := first.calls[0]
		assert.Equal(t, toolName, call.name)
		assert.JSONEq(t, `{"to":"Zug"}`, call.input)

		c.addResult(call.id, "the board says 7")
		second, err := c.stream()
		require.NoError(t, err)
		assert.Equal(t, turn{pieces: []string{"Platform ", "seven."}}, second)

		sent := s.Last()
		assert.Equal(t, system, sent.System)
		assert.Equal(t, question+"\nthe board says 7", sent.Text)
		assert.Equal(t, []string{toolName}, sent.Tools)
		assert.Contains(t, string(sent.Body), call.id)
		assert.NotContains(t, sent.Header.Get("Authorization")+sent.Header.Get("X-Api-Key"), clientKey)
	})
}

func TestAnSDKSeesACutStreamAsAnError(t *testing.T) {
	forEachSDK(t, func(t *testing.T, s *site, c conversation) {
		s.API.Always(mockapi.Cut("Platform "))

		got, err := c.stream()
		require.ErrorContains(t, err, "backend")
		assert.Equal(t, []string{"Platform "}, got.pieces)
	})
}

func TestAnSDKSeesARateLimitInItsOwnErrorType(t *testing.T) {
	forEachSDK(t, func(t *testing.T, s *site, c conversation) {
		s.API.Always(mockapi.RateLimited(time.Minute))

		_, err := c.stream()
		response := c.rejection(err)
		assert.Equal(t, http.StatusTooManyRequests, response.StatusCode)
		assert.NotEmpty(t, response.Header.Get("Retry-After"))
	})
}
