package price_test

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/price"
)

func TestNoCallCostsMoreThanIsReserved(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		model := rapid.SampledFrom([]string{"opus[1m]", "haiku", "gpt-6.2-sol"}).Draw(t, "model")
		rates := price.BuiltIn(model)
		require.True(t, price.IsKnown(rates))
		size, maxTokens := rapid.IntRange(1, 1<<20).Draw(t, "bytes"), rapid.IntRange(0, 128_000).Draw(t, "cap")

		var usage promptgen.Usage
		usage.PromptTokens = rapid.IntRange(0, size).Draw(t, "input")
		usage.CachedTokens = rapid.IntRange(0, usage.PromptTokens).Draw(t, "read")
		usage.CacheWriteTokens = rapid.IntRange(0, usage.PromptTokens-usage.CachedTokens).Draw(t, "written")
		usage.CompletionTokens = rapid.IntRange(0, maxTokens).Draw(t, "output")
		hourTokens := rapid.IntRange(0, usage.CacheWriteTokens).Draw(t, "for an hour")

		assert.LessOrEqual(t, price.Of(rates, usage, hourTokens), price.Most(rates, (size+3)/4, maxTokens))
	})
}
