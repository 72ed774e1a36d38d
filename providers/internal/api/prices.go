package api

import (
	"cmp"
	_ "embed"
	"regexp"
	"strings"
	"sync"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/providers/internal/backend"
)

const anyModel = "*"

//go:embed prices.yaml
var pricesFile string

var builtInPrices = sync.OnceValue(func() map[string]providers.Price {
	return Data[map[string]providers.Price](pricesFile)
})

// snapshotDate ends the id of one snapshot of a model.
var snapshotDate = regexp.MustCompile(`-(\d{8}|\d{4}-\d\d-\d\d)$`)

// Data decodes an embedded file, which a test has shown to be valid.
func Data[T any](file string) T {
	var data T
	if err := config.DecodeYAML(file, &data); err != nil {
		panic(err)
	}
	return data
}

// price reports false if the model's price is not known.
func (c *Client) price(model string) (providers.Price, bool) {
	if price, ok := priceIn(c.Config.Prices, model); ok {
		return price, true
	}
	if price, ok := c.Config.Prices[anyModel]; ok {
		return price, true
	}
	// Ollama passes the models of this name on to its paid service.
	if c.Host.Local && backend.IsLoopback(c.base) && !strings.HasSuffix(model, "cloud") {
		return providers.Price{}, true
	}
	return priceIn(builtInPrices(), model)
}

func priceIn(prices map[string]providers.Price, model string) (providers.Price, bool) {
	price, ok := prices[model]
	if !ok && len(prices) > 0 {
		price, ok = prices[snapshotDate.ReplaceAllString(model, "")]
	}
	return price, ok
}

func isFree(price providers.Price) bool { return price == providers.Price{} }

// cost prices a call. hourTokens are those of its cache writes that last an hour.
func cost(price providers.Price, usage promptgen.Usage, hourTokens int) float64 {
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
