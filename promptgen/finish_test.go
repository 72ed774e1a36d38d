package promptgen_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
)

func TestWhatCountsAsAnAnswer(t *testing.T) {
	type answer = promptgen.Answer
	calls := assistant("", "a").ToolCalls
	typed := promptgen.Request{Prompt: "hi", ResponseSchema: []byte(`{"type":"array"}`)}
	typedWithTools := typed
	typedWithTools.Tools = tools{{Name: "clock"}}
	for name, test := range map[string]struct {
		req    promptgen.Request
		answer answer
		finish promptgen.FinishReason
		err    string
	}{
		"nothing":                     {hi, answer{Text: " \n"}, "", "the answer is empty"},
		"nothing before a stop":       {promptgen.Request{Prompt: "hi", Stop: []string{"x"}}, answer{}, "stop", ""},
		"nothing after a tool":        {promptgen.Request{Messages: messages{user("hi"), assistant("", "a"), user("", "a")}}, answer{}, "stop", ""},
		"a refusal":                   {hi, answer{Text: "No.", FinishReason: promptgen.FinishRefused}, "", "refused"},
		"calls that were cut":         {hi, answer{Text: "So", ToolCalls: calls, FinishReason: promptgen.FinishLength}, "", "raise maxTokens"},
		"cut before any text":         {hi, answer{Text: " ", FinishReason: promptgen.FinishLength}, "", "raise maxTokens"},
		"text that was cut":           {hi, answer{Text: "So", FinishReason: promptgen.FinishLength}, "length", ""},
		"JSON that was cut":           {typed, answer{Text: "[", FinishReason: promptgen.FinishLength}, "", "raise maxTokens"},
		"calls before the JSON":       {typedWithTools, answer{ToolCalls: calls}, "tool_calls", ""},
		"prose that claims calls":     {typedWithTools, answer{Text: "hi", FinishReason: promptgen.FinishToolCalls}, "", "does not fit"},
		"calls when none was offered": {typed, answer{ToolCalls: calls}, "", "does not fit"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "")
			r.answer = test.answer
			result, err := r.Generate(t.Context(), test.req)
			if test.err != "" {
				require.ErrorIs(t, err, fault.Terminal)
				require.ErrorContains(t, err, test.err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, test.finish, result.FinishReason)
			assert.Equal(t, test.finish == promptgen.FinishToolCalls, len(result.ToolCalls) > 0)
		})
	}
}

func TestAnUnknownCostIsNullInJSON(t *testing.T) {
	answer := promptgen.Answer{Text: "ok", CostUnknown: true}
	for _, value := range []json.Marshaler{answer, promptgen.Result{Answer: answer}} {
		encoded, err := json.Marshal(value)
		require.NoError(t, err)
		assert.Contains(t, string(encoded), `"costUsd":null`)

		var back promptgen.Result
		require.NoError(t, json.Unmarshal(encoded, &back))
		assert.Equal(t, answer, back.Answer)
	}
}
