package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/providers/providertest"
)

func TestTheModelGetsEachToolsResultOrError(t *testing.T) {
	fake := providertest.NewFake(
		providertest.Calls("next_trains", `{"to": "Bern"}`).AndCalls("next_trains", `{"to": "Oslo"}`),
		providertest.Says("The train to Bern."),
	)
	app := fake.Start(t)

	answered, err := ask(t.Context(), app.PromptGen, "Which leaves first?")

	require.NoError(t, err)
	assert.Equal(t, "The train to Bern.", answered.Last.Text)
	results := fake.Requests()[1].Messages[2].ToolResults
	assert.Equal(t, `["09:02","09:32"]`, results[0].Text)
	assert.Equal(t, "no train goes to Oslo", results[1].Text)
	assert.True(t, results[1].IsError)
}
