package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/embeddings"
	"github.com/turnout-go/turnout/fault"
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
