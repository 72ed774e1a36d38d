// Package price says what a model's calls cost.
package price

import (
	"cmp"
	_ "embed"
	"regexp"
	"sync"

	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/providers/internal/backend"
)

const (
	anyModel = "*"
	// A token is at least a byte, and a rough one is four.
	mostTokensPerRough = 4
	// hiddenTokens is room for what a host adds to a prompt, such as how to call tools.
	hiddenTokens = 2000
)

//go:embed prices.yaml
var pricesFile string

var builtIn = sync.OnceValue(func() map[string]providers.Price {
	return backend.Data[map[string]providers.Price](pricesFile)
})

// snapshotDate ends the id of one snapshot of a model.
var snapshotDate = regexp.MustCompile(`-(\d{8}|\d{4}-\d\d-\d\d)$`)

// Configured returns a model's price in a provider's "prices".
func Configured(prices map[string]providers.Price, model string) (price providers.Price, known bool) {
	if price, known = find(prices, model); !known {
		price, known = prices[anyModel]
	}
	return price, known
}

// BuiltIn returns a model's price at its vendor.
func BuiltIn(model string) (price providers.Price, known bool) {
	return find(builtIn(), backend.FullModel(model))
}

func find(prices map[string]providers.Price, model string) (providers.Price, bool) {
	price, ok := prices[model]
	if !ok && len(prices) > 0 {
		price, ok = prices[snapshotDate.ReplaceAllString(model, "")]
	}
	return price, ok
}

// IsFree reports whether nothing is charged at a price.
func IsFree(price providers.Price) bool { return price == providers.Price{} }

// Of prices a call. hourTokens are those of its cache writes that last an hour.
func Of(price providers.Price, usage promptgen.Usage, hourTokens int) float64 {
	read := *cmp.Or(price.CacheRead, &price.Input)
	write := *cmp.Or(price.CacheWrite, &price.Input)
	hour := *cmp.Or(price.CacheWriteHour, &write)

	uncached := max(usage.PromptTokens-usage.CachedTokens-usage.CacheWriteTokens, 0)
	input := float64(uncached)*price.Input +
		float64(usage.CachedTokens)*read +
		float64(max(usage.CacheWriteTokens-hourTokens, 0))*write +
		float64(hourTokens)*hour
	output := float64(usage.CompletionTokens) * price.Output
	if long := price.Long; long != nil && usage.PromptTokens > long.Above {
		input, output = input*cmp.Or(long.Input, 1), output*cmp.Or(long.Output, 1)
	}
	return (input + output) / 1e6
}

// Most returns the most that a call can cost, whatever its text and the cache do.
func Most(price providers.Price, roughTokens, maxOutput int) float64 {
	input := roughTokens*mostTokensPerRough + hiddenTokens
	plain := promptgen.Usage{PromptTokens: input, CompletionTokens: maxOutput}
	written := promptgen.Usage{PromptTokens: input, CompletionTokens: maxOutput, CacheWriteTokens: input}
	return max(Of(price, plain, 0), Of(price, written, 0), Of(price, written, input))
}
