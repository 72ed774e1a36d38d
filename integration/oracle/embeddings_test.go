package oracle_test

import (
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/embeddings"
)

func TestEmbeddings(t *testing.T) {
	const reply = `{"object":"list","model":"text-embedding-3-large","usage":{"prompt_tokens":9,"total_tokens":9},"data":[
		{"object":"embedding","index":1,"embedding":[0.5,-1.25e-3]},
		{"object":"embedding","index":0,"embedding":[-0.0069292834,1]}]}`
	h := startHost(t, reply)
	texts := []string{earlier, prompt}

	want, err := h.openAI().Embeddings.New(t.Context(), openai.EmbeddingNewParams{
		Model:          openai.EmbeddingModelTextEmbedding3Large,
		Input:          openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: texts},
		Dimensions:     openai.Int(2),
		EncodingFormat: openai.EmbeddingNewParamsEncodingFormatBase64,
	})
	require.NoError(t, err)
	// The reply has numbers all the same, as the SDK cannot unpack base64.
	got, err := h.turnout("type: openai, preset: openai").Embeddings.Embed(t.Context(), embeddings.Request{
		Model: "text-embedding-3-large", Input: texts, Dimensions: 2,
	})
	require.NoError(t, err)

	h.assertSameRequests()
	assert.Equal(t, want.Model, got.Model)
	assert.EqualValues(t, want.Usage.PromptTokens, got.Tokens)
	require.Len(t, want.Data, len(got.Vectors))
	for _, item := range want.Data {
		assert.InDeltaSlice(t, item.Embedding, got.Vectors[item.Index], 1e-7)
	}
}
