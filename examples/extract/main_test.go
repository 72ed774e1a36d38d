package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/providers/providertest"
)

func TestTriage(t *testing.T) {
	fake := providertest.NewFake(
		providertest.Says(`{"summary": "Charged twice.", "team": "billing", "urgent": true}`),
		providertest.Says(`{"summary": "Charged twice.", "team": "sales", "urgent": true}`),
	)
	app := fake.Start(t)

	ticket, err := triage(t.Context(), app.PromptGen, "I was charged twice!")
	require.NoError(t, err)
	assert.Equal(t, Ticket{Summary: "Charged twice.", Team: "billing", Urgent: true}, ticket)
	assert.Contains(t, string(fake.Requests()[0].ResponseSchema), `"enum":["billing","shipping","technical"]`)

	_, err = triage(t.Context(), app.PromptGen, "I was charged twice!")
	require.ErrorIs(t, err, fault.Terminal, "there is no such team")
}
