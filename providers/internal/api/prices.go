package api

import (
	"strings"

	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/providers/internal/backend"
	"github.com/turnout-go/turnout/providers/internal/price"
	"github.com/turnout-go/turnout/registry"
)

// longestAnswer is the most tokens that any model writes when a call has no cap.
const longestAnswer = 128_000

// price reports false if the model's price is not known.
func (c *Client) price(model string) (providers.Price, bool) {
	if configured, ok := price.Configured(c.Config.Prices, model); ok {
		return configured, true
	}
	// Ollama passes the models of this name on to its paid service.
	if c.Host.Local && backend.IsLoopback(c.base) && !strings.HasSuffix(model, "cloud") {
		return providers.Price{}, true
	}
	return price.BuiltIn(model)
}

// estimate prices a call that is thought to use so much, and may write up to maxOutput.
func (c *Client) estimate(model string, usage promptgen.Usage, maxOutput int) registry.Cost {
	rates, known := c.price(model)
	cost := registry.Cost{
		Model:   model,
		Tokens:  usage.PromptTokens + usage.CompletionTokens,
		USD:     price.Of(rates, usage, 0),
		MostUSD: price.Most(rates, usage.PromptTokens, maxOutput),
		Unknown: !known,
	}
	if known && price.IsFree(rates) {
		cost.Billing = registry.Free
	}
	return cost
}
