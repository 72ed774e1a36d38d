//go:build linux

package llama_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/embeddings"
)

func TestEmbeddingsKeepTheirOrderAcrossBatches(t *testing.T) {
	// The server's rounding differs with what else is in a batch.
	const rounding = 1e-3
	app := startServer(t).start(t, chatAPI, config.Set("providers."+provider+".embedBatch", 3))
	embed := func(texts ...string) embeddings.Result {
		result, err := app.Embeddings.Embed(t.Context(), embeddings.Request{Input: texts})
		require.NoError(t, err)
		require.Len(t, result.Vectors, len(texts))
		return result
	}
	texts := []string{"a cat", "Zürich", "the 10:04 to Zug", "?", "LAKES", "0000", "a long way from home"}

	all := embed(texts...)

	tokens := 0
	for i, text := range texts {
		alone := embed(text)
		tokens += alone.Tokens
		require.Len(t, alone.Vectors[0], width)
		for j, vector := range all.Vectors {
			assert.Equal(t, i == j, farthest(alone.Vectors[0], vector) < rounding, "%q against vector %d", text, j)
		}
	}
	assert.Equal(t, "tiny", all.Model)
	assert.Positive(t, tokens)
	assert.Equal(t, tokens, all.Tokens)
	assert.False(t, all.CostUnknown, "a local model is free")
}

// farthest returns the largest difference in any dimension.
func farthest(a, b []float32) (most float32) {
	for i := range a {
		most = max(most, a[i]-b[i], b[i]-a[i])
	}
	return most
}
