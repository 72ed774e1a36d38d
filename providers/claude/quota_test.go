//go:build unix

package claude_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func TestTheLastReportOfEachWindowIsKept(t *testing.T) {
	const report = `{"type":"rate_limit_event","rate_limit_info":`
	fake := clitest.Claude(t, prints(
		report+`{"status":"allowed","unifiedWindows":{"five_hour":{"utilization":0.25},"seven_day_opus":{"utilization":0.5},"unused":{}}}}`,
		success(`"result":"ok"`),
	)).Warm(1)
	fake.On("last", fails("No.", `"api_error_status":429,`, report+`{"status":"rejected","rateLimitType":"five_hour","resetsAt":9999999999}}`))
	app := fake.Start()
	assert.Empty(t, fake.Quota(app))

	clitest.Ask(t, app, "hi")
	assert.Equal(t, map[string]float64{"5h": 25, "7d opus": 50}, fake.Quota(app))
	_, err := app.PromptGen.Generate(t.Context(), promptgen.Request{Prompt: "last"})
	require.ErrorIs(t, err, fault.Limit)
	assert.Equal(t, map[string]float64{"5h": 100, "7d opus": 50}, fake.Quota(app))
}
