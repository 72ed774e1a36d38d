//go:build bench && linux

package bench

import (
	"encoding/json"
	"fmt"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/turnout-go/turnout/integration/mockapi"
	"github.com/turnout-go/turnout/integration/rig"
)

// models has aliases and full ids, which claude sets in different ways.
var models = map[string][]string{
	"claude": {"sonnet", "claude-opus-4-8", "opus", "claude-sonnet-4-6"},
	"codex":  {"gpt-5.5", "gpt-6.1-sol"},
}

// streamGap parts the two pieces of a streamed answer, so that a client that
// waits for the whole would show it.
const streamGap = 50 * time.Millisecond

var (
	callName  = regexp.MustCompile(`call-\d+`)
	imagePath = regexp.MustCompile(`(?m)^/.*\.png$`)
)

// A call is what every client is asked, in the form that the peers read.
type call struct {
	Name   string          `json:"-"`
	Prompt string          `json:"prompt"`
	System string          `json:"system"`
	Model  string          `json:"model"`
	Schema json.RawMessage `json:"schema,omitempty"`
	PNG    []byte          `json:"png,omitempty"`
	// Stream stops the clock at the first piece of text.
	Stream bool `json:"stream"`
}

func (c call) wantedAnswer() string {
	if c.Schema != nil {
		return fmt.Sprintf(`{"answer":%q}`, c.Name)
	}
	return "pong " + c.Name
}

// A workload makes up calls for one CLI, and has the mock answer them.
type workload struct {
	*rig.Rig
	t   *testing.T
	cli string
	// shape, if set, changes each new call.
	shape func(*call)

	made int
	// unanswered holds each call by its name.
	unanswered sync.Map
}

func newWorkload(t *testing.T, cli string) *workload {
	w := &workload{Rig: rig.New(t), t: t, cli: cli}
	w.API.Record(false)
	w.API.Reply(w.reply)
	return w
}

// calls returns new calls. No two share a system prompt, nor two in a row a model.
func (w *workload) calls(count int) []call {
	calls := make([]call, count)
	for i := range calls {
		w.made++
		name := fmt.Sprint("call-", w.made)
		calls[i] = call{
			Name:   name,
			Prompt: "Answer " + name + ".",
			System: "You are the judge of " + name + ".",
			Model:  models[w.cli][w.made%len(models[w.cli])],
		}
		if w.shape != nil {
			w.shape(&calls[i])
		}
		w.unanswered.Store(name, calls[i])
	}
	return calls
}

// reply holds every client to the same work: one request, with all of the call
// and no tools of the CLI's.
func (w *workload) reply(req mockapi.Request) mockapi.Reply {
	// claude takes an image by a tool call, when it has a process to itself.
	if path := imagePath.FindString(req.LastText); path != "" && req.AssistantTurns == 0 {
		return mockapi.ToolCall("Read", fmt.Sprintf(`{"file_path":%q}`, path))
	}
	stored, ok := w.unanswered.LoadAndDelete(callName.FindString(req.Text))
	if !assert.True(w.t, ok, "an extra request: %.200s", req.LastText) {
		return mockapi.Empty()
	}
	c := stored.(call)
	assert.Contains(w.t, req.Text, c.Prompt)
	assert.Contains(w.t, req.System, c.System)
	assert.Contains(w.t, req.Model, c.Model)
	assert.Equal(w.t, c.PNG != nil, len(req.Images) == 1, "the image of %s", c.Name)
	assert.Equal(w.t, c.Schema != nil, req.Schema != nil, "the schema of %s", c.Name)
	assert.Subset(w.t, []string{"StructuredOutput", "Read"}, req.Tools)

	switch answer := c.wantedAnswer(); {
	case c.Schema != nil:
		return mockapi.Structured(answer)
	case c.Stream:
		return mockapi.Text(answer[:1], answer[1:]).Paced(streamGap)
	default:
		return mockapi.Text(answer)
	}
}
