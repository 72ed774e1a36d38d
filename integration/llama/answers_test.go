//go:build linux

package llama_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
)

const answerTokens = 24

// question has the same answer each time.
func question() promptgen.Request {
	return promptgen.Request{System: "Be brief.", Prompt: "Name a lake.", MaxTokens: answerTokens, Temperature: new(0.0)}
}

func generate(t *testing.T, app *turnout.App, req promptgen.Request) promptgen.Result {
	t.Helper()
	result, err := app.PromptGen.Generate(t.Context(), req)
	require.NoError(t, err)
	return result
}

func stream(t *testing.T, app *turnout.App, req promptgen.Request) (pieces []string, result *promptgen.Result, err error) {
	for event, err := range app.PromptGen.Stream(t.Context(), req) {
		if err != nil {
			return pieces, nil, err
		}
		if event.Text != "" {
			pieces = append(pieces, event.Text)
		}
		result = event.Result
	}
	return pieces, result, nil
}

func TestAnAnswerHasItsTextModelAndCounts(t *testing.T) {
	startServer(t).forEachAPI(t, func(t *testing.T, app *turnout.App) {
		result := generate(t, app, question())

		assert.Len(t, result.Text, answerTokens)
		assert.Equal(t, "tiny", result.Meta.Model)
		assert.Equal(t, answerTokens, result.Usage.CompletionTokens)
		assert.Greater(t, result.Usage.PromptTokens, len(question().System+question().Prompt))
	})
}

func TestAnAnswerAtItsTokenLimitSaysSo(t *testing.T) {
	startServer(t).forEachAPI(t, func(t *testing.T, app *turnout.App) {
		assert.Equal(t, promptgen.FinishLength, generate(t, app, question()).FinishReason)
	})
}

func TestAStreamIsTheSameAnswerInPieces(t *testing.T) {
	startServer(t).forEachAPI(t, func(t *testing.T, app *turnout.App) {
		whole := generate(t, app, question())

		pieces, result, err := stream(t, app, question())

		require.NoError(t, err)
		assert.Greater(t, len(pieces), 1)
		assert.Equal(t, whole.Text, strings.Join(pieces, ""))
		assert.Equal(t, whole.Text, result.Text)
		assert.Equal(t, whole.FinishReason, result.FinishReason)
		assert.Equal(t, whole.Usage.PromptTokens, result.Usage.PromptTokens)
		assert.Equal(t, answerTokens, result.Usage.CompletionTokens)
		assert.Positive(t, result.Usage.CachedTokens, "the server has seen this prompt")
	})
}

func TestAConversationReachesTheModel(t *testing.T) {
	startServer(t).forEachAPI(t, func(t *testing.T, app *turnout.App) {
		first := generate(t, app, question())
		next := question()
		next.Messages = []promptgen.Message{{Role: promptgen.RoleUser, Text: next.Prompt}, first.Message()}

		second := generate(t, app, next)

		assert.Greater(t, second.Usage.PromptTokens, first.Usage.PromptTokens+answerTokens+len(next.Prompt))
	})
}

type verdict struct {
	Team   string `json:"team" enum:"billing,shipping"`
	Urgent bool   `json:"urgent"`
}

func askVerdict(t *testing.T, app *turnout.App) (verdict, promptgen.Result, error) {
	req := question()
	req.MaxTokens = 300
	return promptgen.As[verdict](t.Context(), app.PromptGen, req)
}

// Only the server's grammar can make this model write JSON.
func TestATypedAnswerFollowsItsSchema(t *testing.T) {
	s := startServer(t)
	for _, via := range []api{chatAPI, responsesAPI} {
		t.Run(via.name, func(t *testing.T) {
			got, result, err := askVerdict(t, s.start(t, via))

			require.NoError(t, err)
			assert.Contains(t, []string{"billing", "shipping"}, got.Team)
			assert.Equal(t, promptgen.FinishStop, result.FinishReason)
		})
	}
}

// The server's Messages endpoint drops output_config without a word.
func TestASchemaThatTheServerIgnoresFailsTheCall(t *testing.T) {
	got, _, err := askVerdict(t, startServer(t).start(t, messagesAPI))

	require.ErrorIs(t, err, fault.Terminal)
	assert.Zero(t, got)
}
