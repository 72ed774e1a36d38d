package api_test

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/embeddings"
	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/route"
)

func TestEmbeddingsFallBackOnlyToTheSameModel(t *testing.T) {
	const other = `type: openai, baseUrl: "https://b.invalid", embedBatch: 1, prices: {"*": {input: 1000000}}, `
	for name, test := range map[string]struct{ a, b, sent string }{
		"by its modelMap":              {"type: openai, embedModel: m", other + "modelMap: {m: deployed}", "deployed"},
		"by its embedModel":            {chat.at("https://a.invalid") + ", embedModel: m", other + "embedModel: m", "m"},
		"by a model that embeds":       {"type: openai, model: my-embed", other + "model: my-embed", "my-embed"},
		"not when the first lacks key": {"type: openai", other + "embedModel: m", ""},
		"not when neither has a name":  {chat.at("https://a.invalid"), other, ""},
	} {
		t.Run(name, func(t *testing.T) {
			b := &host{reply: replies(200, `{"data":[{"embedding":[0.5]}],"usage":{"prompt_tokens":3}}`)}
			network := &host{reply: func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Host == "b.invalid" {
					b.ServeHTTP(w, r)
				} else {
					w.WriteHeader(http.StatusBadGateway)
				}
			}}
			source := config.Merge(chainOf(test.a, test.b), config.YAML("tasks: {embed: {defaultProvider: a, fallback: b}}"))
			result, err := start(t, source, network.inPlaceOfTheNetwork()).Embeddings.Embed(t.Context(), embeddings.Request{Input: []string{"x", "y"}})

			if test.sent == "" {
				require.ErrorIs(t, err, fault.Unsupported)
				assert.Empty(t, b.requests())
				return
			}
			require.NoError(t, err)
			assert.Equal(t, [][]float32{{0.5}, {0.5}}, result.Vectors)
			assert.InDelta(t, 6, result.CostUSD, 1e-9)
			assert.JSONEq(t, `{"model":"`+test.sent+`","input":["y"]}`, b.requests()[1].body)
		})
	}
}

func TestAHostIsNotAskedToEmbedWithAModelThatCannot(t *testing.T) {
	t.Setenv("MY_KEY", "my-key")
	for settings, model := range map[string]string{
		"preset: mistral": "gemini-embedding-001", "preset: vllm": "text-embedding-3-small", "preset: ollama, model: qwen3": "",
	} {
		h := &host{reply: fails(400, "no")}
		app := start(t, chainOf("type: openai, apiKeyEnv: MY_KEY, "+settings), h.inPlaceOfTheNetwork())
		_, err := app.Embeddings.Embed(t.Context(), embeddings.Request{Input: []string{"x"}, Model: model})

		require.ErrorIs(t, err, fault.Unsupported, settings)
		require.ErrorContains(t, err, "embedModel")
		assert.Empty(t, h.requests())
	}
}

func TestEachPaidBatchIsCountedOnce(t *testing.T) {
	const paid = `, embedModel: m, embedBatch: 1, prices: {m: {input: 1000000}}`
	failsAt := func(text string) string {
		return listen(t, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), text) {
				w.WriteHeader(http.StatusBadGateway)
			}
			_, _ = io.WriteString(w, `{"data":[{"embedding":[0.5]}],"usage":{"prompt_tokens":1}}`)
		}).url
	}
	app := start(t, config.Merge(
		chainOf(chat.at(failsAt("third"))+paid, chat.at(failsAt("fourth"))+paid),
		config.YAML("tasks: {embed: {defaultProvider: a, fallback: b, retries: 0}}\nlimits: {budgets: [{usd: 99999, per: month}]}"),
		config.Set("limits.spendFile", filepath.Join(t.TempDir(), "spend.json")),
	))
	texts := []string{"first", "second", "third", "fourth"}

	result, err := app.Embeddings.Embed(t.Context(), embeddings.Request{Input: texts[:3]})
	require.NoError(t, err)
	_, err = app.Embeddings.Embed(t.Context(), embeddings.Request{Input: texts})
	var failure *route.Error
	require.ErrorAs(t, err, &failure)

	assert.InDelta(t, 3, result.CostUSD, 1e-9)
	for _, attempts := range [][]route.Attempt{result.Attempts, failure.Attempts} {
		assert.InDeltaSlice(t, []float64{2, 1}, []float64{attempts[0].Cost.USD, attempts[1].Cost.USD}, 1e-9)
	}
	spends, err := app.Lanes.Spend(t.Context())
	require.NoError(t, err)
	assert.InDelta(t, 6, spends[0].SpentUSD, 1e-9)
}
