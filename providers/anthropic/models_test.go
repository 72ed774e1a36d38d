package anthropic

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/promptgen"
)

func TestAModelGetsTheAPIsName(t *testing.T) {
	for name, want := range map[string]string{
		"Sonnet":          "claude-sonnet-5-5",
		"opus[1m]":        "claude-opus-5-5",
		"claude-opus-5.5": "claude-opus-5-5",
		"glm-4.6":         "glm-4.6",
	} {
		assert.Equal(t, want, dialect{}.Model(name))
	}
}

func TestWhichModelsCanBeForcedToCallATool(t *testing.T) {
	for model, can := range map[string]bool{
		"claude-haiku-4-5-20251001":   true,
		"claude-opus-5":               true,
		"claude-fable-5-1":            false,
		"claude-sonnet-5-5":           false,
		"claude-mythos-preview":       false,
		"anthropic.claude-sonnet-5-5": false,
		"anthropic/claude-opus-5.5":   false,
		"qwen3":                       true,
	} {
		err := dialect{}.Supports(promptgen.Request{ToolChoice: promptgen.ToolsRequired}, model)

		assert.Equal(t, can, err == nil, model)
	}
}

func TestSettingsAreFittedToTheModel(t *testing.T) {
	warm := new(0.5)
	tests := map[string]struct {
		req     promptgen.Request
		effort  string
		budget  int
		ignored []string
	}{
		"4.6 takes a temperature":       {req: promptgen.Request{Model: "claude-opus-4-6@20260101", Temperature: warm}},
		"but not above 1":               {req: promptgen.Request{Model: "claude-opus-4-6", Temperature: new(1.5)}, ignored: []string{"temperature"}},
		"nor while it thinks":           {req: promptgen.Request{Model: "claude-opus-4-6", Temperature: warm, Reasoning: "high"}, effort: "high", ignored: []string{"temperature"}},
		"4.7 takes none":                {req: promptgen.Request{Model: "claude-opus-4-7", Temperature: warm}, ignored: []string{"temperature"}},
		"off is the lowest effort":      {req: promptgen.Request{Model: "claude-opus-5-5", Reasoning: "off"}, effort: "low"},
		"off is no budget on 4.5":       {req: promptgen.Request{Model: "claude-haiku-4-5", Reasoning: "off", Temperature: warm}},
		"a budget leaves half the cap":  {req: promptgen.Request{Model: "claude-haiku-4-5", Reasoning: "high", MaxTokens: 4096}, budget: 2048},
		"a small cap has no room":       {req: promptgen.Request{Model: "claude-haiku-4-5", Reasoning: "low", MaxTokens: 100}, ignored: []string{"reasoning"}},
		"a forced call has no thinking": {req: promptgen.Request{Model: "claude-opus-4-6", Reasoning: "low", ToolChoice: "f"}, ignored: []string{"reasoning"}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			call := &wire.Call{Request: test.req}

			assert.Equal(t, test.ignored, dialect{}.Adapt(call))
			assert.Equal(t, test.effort, call.Effort)
			assert.Equal(t, test.budget, call.ThinkingBudget)
			assert.Equal(t, test.req.Temperature != nil && test.ignored == nil, call.Temperature != nil)
		})
	}
}
