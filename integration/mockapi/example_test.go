package mockapi_test

import (
	"testing"

	"github.com/turnout-go/turnout/integration/mockapi"
)

// A model that runs out of tokens once, and finishes when asked to continue.
func ExampleServer_Reply() {
	var t *testing.T // The test's own.

	srv := mockapi.Start(t)
	srv.Reply(func(request mockapi.Request) mockapi.Reply {
		if request.AssistantTurns == 0 {
			return mockapi.Truncated("Once upon ")
		}
		return mockapi.Text("a ", "time")
	})
	t.Setenv("ANTHROPIC_BASE_URL", srv.URL)
}
