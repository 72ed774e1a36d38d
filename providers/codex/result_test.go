//go:build unix

package codex_test

import (
	"slices"
	"testing"

	"github.com/turnout-go/turnout/providers"

	"github.com/stretchr/testify/assert"

	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func TestAResultHasUsageAndMeta(t *testing.T) {
	fake := clitest.Codex(t, clitest.Prints(clitest.CodexSays("ok").Stdout[0],
		`{"type":"turn.completed","usage":{"input_tokens":30,"cached_input_tokens":20,"cache_write_input_tokens":4,"output_tokens":7}}`))
	fake.WriteHome(".codex/config.toml", `model = "gpt-users"`)
	result, _ := fake.Answer(promptgen.Request{Reasoning: "medium", Temperature: new(1.0)})

	assert.Equal(t, promptgen.Answer{
		Text: "ok", FinishReason: promptgen.FinishStop, ToolCalls: []promptgen.ToolCall{},
		Usage: promptgen.Usage{PromptTokens: 30, CompletionTokens: 7, CachedTokens: 20, CacheWriteTokens: 4},
		Meta: promptgen.Meta{
			Provider: "codex", Model: "gpt-users", Effort: "medium",
			Usage: promptgen.BackendUsage{InputTokens: 30, OutputTokens: 7}, Ignored: []string{"temperature"},
		},
	}, result.Answer)
}

func TestACompletedTurnIsASuccessWhateverCameBefore(t *testing.T) {
	const answer = "You’ve hit your usage limit. unexpected status 429"
	before := slices.Concat(
		[]string{"a wrapper's banner", `{"type":"item.completed","item":{"type":"error","message":"unknown model"}}`},
		slices.Repeat([]string{`{"type":"error","message":"Reconnecting... 1/5"}`}, 4),
		clitest.CodexSays("Let me think.").Stdout[:1],
	)
	script := clitest.Script{Stdout: append(before, clitest.CodexSays(answer).Stdout...), Stderr: "401 Unauthorized", Exit: 1}

	result, _ := clitest.Codex(t, script).Answer(promptgen.Request{})
	assert.Equal(t, answer, result.Text)
}

func TestTheCostIsUnknownUnlessAPlanPays(t *testing.T) {
	for name, tc := range map[string]struct {
		file, content string
		unknown       bool
	}{
		"a plan":           {"auth.json", `{"auth_mode":"chatgpt","OPENAI_API_KEY":"made-up"}`, false},
		"a stored key":     {"auth.json", `{"OPENAI_API_KEY":"made-up"}`, true},
		"another provider": {"config.toml", `model_provider = "ollama"`, true},
	} {
		fake := answering(t)
		fake.WriteHome(".codex/"+tc.file, tc.content)
		result, _ := fake.Answer(promptgen.Request{})
		assert.Equal(t, tc.unknown, result.CostUnknown, name)
	}
}

func TestAKnownPriceGivesAListCostAndWithAKeyABill(t *testing.T) {
	fake := clitest.Codex(t, clitest.Prints(clitest.CodexSays("ok").Stdout[0], `{"type":"turn.completed","usage":{"input_tokens":30,"output_tokens":7}}`))
	fake.Config.Prices = map[string]providers.Price{"*": {Input: new(1e6), Output: new(1e6)}}
	onPlan, _ := fake.Answer(promptgen.Request{})
	fake.Config.Env["OPENAI_API_KEY"] = "made-up"
	billed, _ := fake.Answer(promptgen.Request{})

	assert.Equal(t, new(37.0), onPlan.Meta.ListCostUSD)
	assert.Zero(t, onPlan.CostUSD)
	assert.InDelta(t, 37, billed.CostUSD, 1e-9)
	assert.False(t, billed.CostUnknown)
}
