package main

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"
	"go.uber.org/fx/fxtest"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTheServiceFallsBackToEchoWhenNoCLIIsInstalled(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	var server *http.Server
	app := fxtest.New(t, service("127.0.0.1:0"), fx.Populate(&server), fx.NopLogger)
	defer app.RequireStart().RequireStop()

	tests := []struct {
		text, answeredBy, want string
		status                 int
	}{
		{text: "A long text.", answeredBy: "echo", want: "[echo: no model was asked] A long text.\n", status: http.StatusOK},
		{text: " ", want: "the prompt is empty\n", status: http.StatusBadRequest},
	}
	for _, test := range tests {
		response, err := http.Post("http://"+server.Addr+"/summary", "text/plain", strings.NewReader(test.text))
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())

		assert.Equal(t, test.status, response.StatusCode)
		assert.Equal(t, test.answeredBy, response.Header.Get("Answered-By"))
		assert.Equal(t, test.want, string(body))
	}
}
