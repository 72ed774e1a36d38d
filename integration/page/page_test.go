package page

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/providertest"
	"github.com/turnout-go/turnout/route"
)

func TestThePageFollowsTheGateway(t *testing.T) {
	app, url := start(t, `{promptGen: {defaultProvider: claude, fallback: [codex, anthropic]}, limits: {budgets: [{usd: 20, per: day}]}}`,
		scripted("claude", limitedAfter(28, answersIn(20*time.Millisecond)), used("5h", 100, 2*time.Hour), used("7d", 61, 72*time.Hour)),
		scripted("codex", answersIn(28*time.Millisecond), used("5h", 23, 4*time.Hour)),
		scripted("anthropic", answersIn(12*time.Millisecond).Costs(0.75)),
	)
	b := open(t, url)
	b.shows("#chain", "1. claude", "2. codex", "3. anthropic", "ready")
	b.shows("#latency", "No calls so far.")

	for i := range 40 {
		var options []route.Option
		if i%5 == 4 {
			options = append(options, route.Via("anthropic"))
		}
		_, err := app.PromptGen.Generate(t.Context(), promptgen.Request{Prompt: "Say ok."}, options...)
		require.NoError(t, err)
	}
	b.ask("", "Say ok.")
	b.shows("#answer", "Say ok.")
	b.shows("#receipt", "codex", "$0.00")
	for range 6 {
		go func() {
			_, _ = app.PromptGen.Generate(t.Context(), promptgen.Request{Prompt: held}, route.Via("codex"))
		}()
	}

	b.shows("#lanes", "prompt-gen/codex4 of 4 · 2 waiting")
	b.shows("#chain", "limit: rests for")
	b.shows("#quota", "claude · 7d61% · resets in 3 days")
	b.shows("#spend", "$20 a day$6.00")
	b.shows("#fallbacks", "claude → codexlimit")
	assert.Equal(t, 42, evaluate[int](b, `document.querySelectorAll("circle").length`))

	backgrounds := map[string]bool{}
	for name, width := range map[string]int64{"desk": 1000, "phone": 360} {
		for _, scheme := range []string{"light", "dark"} {
			b.becomes(width, scheme)
			assert.LessOrEqual(t, evaluate[int64](b, "document.documentElement.scrollWidth"), width, "nothing sticks out")
			backgrounds[evaluate[string](b, "getComputedStyle(document.body).backgroundColor")] = true
			b.save(name + "-" + scheme)
		}
	}
	assert.Len(t, backgrounds, 2)
	assert.True(t, evaluate[bool](b, `performance.getEntriesByType("resource").every((r) => r.initiatorType === "fetch" && r.name.startsWith(origin))`))

	stopped, stop := context.WithCancel(t.Context())
	stop()
	require.NoError(t, app.Stop(stopped))
	b.shows("#health", "cannot be reached")
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `<b id="made">x</b><script>document.title="ran"</script>`
	settings := fmt.Sprintf(`{promptGen: {defaultProvider: %q}, limits: {budgets: [{usd: 1, per: day, scope: %q}]}}`, "mirror/"+markup, markup)
	_, url := start(t, settings,
		scripted("mirror", answersIn(0), used(markup, 5, time.Hour)),
		scripted("broken", providertest.Fails(fault.Terminal.Errorf("it said %s", markup))),
	)
	b := open(t, url)
	isText := func(selectors ...string) {
		for _, selector := range selectors {
			b.shows(selector, markup)
		}
		assert.True(t, evaluate[bool](b, `!document.querySelector("#made") && document.title === "Turnout"`))
	}

	isText("#chain", "#quota", "#spend")
	b.ask("", markup)
	isText("#answer", "#receipt")
	b.ask("broken", "Say ok.")
	b.shows("#answer", "it said")
	isText("#answer")
}

func TestWithKeysThePageNeedsAnAdminsKey(t *testing.T) {
	t.Setenv("OPS_KEY", "made-up-key-of-the-admin")
	t.Setenv("APP_KEY", "made-up-key-of-a-client")
	_, url := start(t, `gateway: {keys: {ops: {env: OPS_KEY, admin: true}, app: {env: APP_KEY}}}`, scripted("mirror", answersIn(0)))
	b := open(t, url)
	signIn := func(key string) {
		evaluate[string](b, fmt.Sprintf(`document.querySelector("#key").value = %q`, key))
		b.do(chromedp.Click(chromedp.CSS("#sign-in button")))
	}

	b.shows("#health", "needs a key")
	signIn("made-up-key-of-a-client")
	b.shows("#health", "admin: true")
	assert.Empty(t, evaluate[string](b, `document.querySelector("#chain").textContent`))

	signIn("made-up-key-of-the-admin")
	b.shows("#chain", "mirror")
	b.ask("mirror", "Say ok.")
	b.shows("#answer", "Say ok.")
	assert.Zero(t, evaluate[int](b, "localStorage.length + sessionStorage.length + document.cookie.length"))
}
