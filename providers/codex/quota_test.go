//go:build unix

package codex_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/clitest"
)

func limitsUpdated(fields string) string {
	return `{"method":"account/rateLimits/updated","params":{"rateLimits":{` + fields + `}}}`
}

func TestAReportNamesItsWindowsAndSetsTheRest(t *testing.T) {
	reset := time.Now().Add(3 * time.Hour)
	fake := clitest.Codex(t, turnFails("You’ve hit your usage limit.", `"usageLimitExceeded"`,
		limitsUpdated(`"limitId":"spark","primary":{"usedPercent":5,"windowDurationMins":90},"secondary":{"usedPercent":6}`),
		limitsUpdated(fmt.Sprintf(`"limitId":"codex","primary":{"usedPercent":100,"windowDurationMins":300,"resetsAt":%d},`, reset.Unix())+
			`"secondary":{"usedPercent":40,"windowDurationMins":10080,"resetsAt":9999999999}`),
	)).Warm(1)
	app := fake.Start()
	_, err := app.PromptGen.Generate(t.Context(), promptgen.Request{Prompt: "hi"})

	require.ErrorIs(t, err, fault.Limit)
	assert.WithinDuration(t, reset, time.Now().Add(fault.Of(err).RetryAfter), time.Minute)
	assert.Equal(t, map[string]float64{"5h": 100, "7d": 40, "90m spark": 5, "secondary spark": 6}, fake.Quota(app))
}

func TestADiagnosisAsksForTheQuota(t *testing.T) {
	fake := echoing(t)
	fake.On("account/rateLimits/read", clitest.Prints(`{"id":$ID,"result":{"rateLimits":{"primary":{"usedPercent":12,"windowDurationMins":300}}}}`))
	app := fake.Start()
	_, err := app.Providers.Diagnose(t.Context(), fake.Name)

	require.NoError(t, err)
	assert.Equal(t, map[string]float64{"5h": 12}, fake.Quota(app))
	assert.Empty(t, fake.Prompts())
}

func TestAProcessPerCallReportsOnlyALimitThatWasHit(t *testing.T) {
	fake := clitest.Codex(t, clitest.CodexFails("You’ve hit your usage limit. Try again in 2h."))
	app := fake.Start()
	_, err := app.PromptGen.Generate(t.Context(), promptgen.Request{Prompt: "hi"})

	require.ErrorIs(t, err, fault.Limit)
	assert.Equal(t, map[string]float64{"plan": 100}, fake.Quota(app))
}
