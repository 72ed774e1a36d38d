package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheAPIAnswersWhenThePlanCannot(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"content": [{"type": "text", "text": "ok"}], "stop_reason": "end_turn", "usage": {"input_tokens": 10, "output_tokens": 2}}`)
	}))
	defer api.Close()
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	t.Setenv("TURNOUT_PROVIDERS__ANTHROPIC__BASEURL", api.URL)
	t.Setenv("TURNOUT_PROVIDERS__LOCAL__BASEURL", api.URL)
	var out strings.Builder

	require.NoError(t, run(t.Context(), &out))

	assert.Equal(t, "claude could not serve: missing\nanthropic says \"ok\", for $0.000040\n", out.String())
}
