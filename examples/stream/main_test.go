package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAnAnswerComesAsServerSentEvents(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	app, err := start(t.Context())
	require.NoError(t, err)
	defer app.Stop(t.Context())
	server := httptest.NewServer(answerer{app.PromptGen})
	defer server.Close()

	for name, test := range map[string]struct {
		prompt string
		begins []string // how each event begins
	}{
		"text that looks like an event stays text": {"a\n\nevent: error\rdata: b", []string{
			"event: start\n" + `data: {"type":"start","provider":"echo"}`,
			"event: text\n" + `data: {"type":"text","text":"[echo: no model was asked] a\n\nevent: error\rdata: b"}`,
			"event: done\n" + `data: {"type":"done","result":{`,
		}},
		"a failure is an event": {" ", []string{"event: error\n" + `data: {"class":"invalid","message":"the prompt is empty"}`}},
	} {
		t.Run(name, func(t *testing.T) {
			response, err := http.Post(server.URL, "text/plain", strings.NewReader(test.prompt))
			require.NoError(t, err)
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			require.NoError(t, err)

			assert.Equal(t, "text/event-stream", response.Header.Get("Content-Type"))
			events := strings.Split(strings.TrimSuffix(string(body), "\n\n"), "\n\n")
			require.Len(t, events, len(test.begins))
			for i, event := range events {
				assert.True(t, strings.HasPrefix(event, test.begins[i]), event)
			}
		})
	}
}
