//go:build unix

package codex_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/fx"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/clitest"
)

var unfinished = clitest.CodexServes(clitest.CodexMessage("", "Half"))

func TestOnlyTheAnswerIsStreamedEvenInAOneShotApp(t *testing.T) {
	fake := clitest.Codex(t, clitest.CodexServes(
		clitest.CodexNotice("item/reasoning/summaryTextDelta", `"delta":"Hm."`),
		clitest.CodexMessage("commentary", "Let me see."),
		`{"method":"item/agentMessage/delta","params":{"threadId":"another","delta":"theirs"}}`,
		clitest.CodexMessage("final_answer", `{"a"`, ":1}"),
		clitest.CodexCompleted,
	)).Warm(1)
	app := clitest.Start(t, clitest.Setup{Chain: []*clitest.Fake{fake}, Options: []fx.Option{turnout.OneShot}})

	pieces, err := clitest.Stream(t, app, promptgen.Request{Prompt: "hi"})
	require.NoError(t, err)
	assert.Equal(t, []string{`{"a"`, ":1}"}, pieces)

	pieces, err = clitest.Stream(t, app, promptgen.Request{Prompt: "hi", ResponseSchema: []byte(`{"type":"object"}`)})
	require.NoError(t, err)
	assert.Equal(t, []string{`{"a":1}`}, pieces, "the answer to a schema comes whole")
}

func TestACancelInterruptsTheTurnAndKeepsTheServer(t *testing.T) {
	t.Parallel()
	fake := echoing(t)
	fake.On("first", unfinished)
	app := fake.Start()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, err := range app.PromptGen.Stream(ctx, promptgen.Request{Prompt: "first"}) {
		require.NoError(t, err)
		cancel()
		time.Sleep(2500 * time.Millisecond) // A reader that outlasts the time to tidy up.
		break
	}

	require.Len(t, fake.Steps("turn/interrupt"), 1)
	assert.Contains(t, fake.Steps("turn/interrupt")[0].Line, `{"threadId":"thread-2","turnId":"turn-3"}`)
	assert.Equal(t, "second", clitest.Ask(t, app, "second"))
	assert.Equal(t, []int{1, 1}, fake.Served())
}

func TestAPanicInAStreamsLoopLeavesNoTurnRunning(t *testing.T) {
	fake := clitest.Codex(t, unfinished).Warm(1)
	fake.Config.WarmIdle = time.Hour
	app := fake.Start()
	assert.Panics(t, func() {
		for _, err := range app.PromptGen.Stream(t.Context(), promptgen.Request{Prompt: "hi"}) {
			require.NoError(t, err)
			panic("in the loop")
		}
	})
	fake.AwaitGone()
}
