package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARepeatIsCachedAndSpendOutlivesARun(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"content": [{"type": "text", "text": "ok"}], "stop_reason": "end_turn", "usage": {"input_tokens": 1000, "output_tokens": 200}}`)
	}))
	defer api.Close()
	for _, name := range []string{"FIRST", "SECOND"} {
		t.Setenv(name+"_KEY", "made-up")
		t.Setenv("TURNOUT_PROVIDERS__"+name+"__BASEURL", api.URL)
	}
	t.Setenv("TURNOUT_LIMITS__SPENDFILE", filepath.Join(t.TempDir(), "spend.json"))

	for _, spent := range []string{"$0.0002", "$0.0004"} {
		var out strings.Builder
		require.NoError(t, run(t.Context(), strings.NewReader("Say ok.\nSay ok.\n"), &out))

		assert.Equal(t, "ok (claude-haiku-5-5, cached: false)\nok (claude-haiku-5-5, cached: true)\n"+spent+" of $5 a day\n", out.String())
	}
}
