package claude

import (
	"cmp"
	"strings"

	"github.com/turnout-go/turnout/promptgen"
)

// Effort is the CLI's name for a level of reasoning.
type Effort string

// The efforts that a request's reasoning maps to.
const (
	EffortLow    Effort = "low"
	EffortMedium Effort = "medium"
	EffortHigh   Effort = "high"
)

// Meta says how the CLI treated a request.
type Meta struct {
	// Model is the model that was asked for or, if none was, the CLI's choice.
	Model string
	// ModelRequested is the request's model id as it was given.
	ModelRequested string
	// Effort is empty if the request set no reasoning.
	Effort Effort
	// ListCostUSD is the CLI's figure for the call at list prices. A plan does
	// not pay it.
	ListCostUSD float64
	// Usage leaves out the tokens that the cache read or wrote.
	Usage promptgen.BackendUsage
	// Ignored names the request's fields that the CLI could not honour.
	Ignored []string
}

// MetaOf returns the meta of a result, if an instance of this type gave it.
func MetaOf(result promptgen.Result) (Meta, bool) {
	meta := result.Meta
	if meta.Provider != typeName || meta.ListCostUSD == nil {
		return Meta{}, false
	}
	return Meta{
		Model:          meta.Model,
		ModelRequested: meta.ModelRequested,
		Effort:         Effort(meta.Effort),
		ListCostUSD:    *meta.ListCostUSD,
		Usage:          meta.Usage,
		Ignored:        meta.Ignored,
	}, true
}

// answer reads a turn that has its result.
func (p *provider) answer(c call, t *turn) (promptgen.Answer, error) {
	// A failure has the subtype "success" too.
	if t.result.IsError || strings.HasPrefix(t.result.Subtype, "error") {
		return promptgen.Answer{}, p.failure(t)
	}
	text := t.text()
	if c.shape.JSON != nil {
		// Without structured output the model wrote prose, for promptgen to reject.
		text = cmp.Or(string(t.result.StructuredOutput), t.result.Result)
	}

	usage := t.result.Usage
	answer := promptgen.Answer{Text: c.shape.Restore(text), Meta: c.meta}
	answer.Usage = promptgen.Usage{
		PromptTokens:     usage.Input + usage.CacheRead + usage.CacheWrite,
		CompletionTokens: usage.Output,
		CachedTokens:     usage.CacheRead,
		CacheWriteTokens: usage.CacheWrite,
	}
	answer.Meta.Model = cmp.Or(c.meta.Model, t.model)
	answer.Meta.ListCostUSD = new(t.result.TotalCostUSD)
	answer.Meta.Usage = promptgen.BackendUsage{InputTokens: usage.Input, OutputTokens: usage.Output}
	if p.billed(t) {
		answer.CostUSD = t.result.TotalCostUSD
	}
	return answer, nil
}

// billed reports whether something other than the plan paid for a turn. The CLI
// names no key source for a cloud vendor or a bearer token.
func (p *provider) billed(t *turn) bool {
	for _, usage := range t.result.ModelUsage {
		if usage.Provider != "" && usage.Provider != "firstParty" {
			return true
		}
	}
	keyPaid := t.apiKeySource != "" && t.apiKeySource != "none" && t.apiKeySource != "oauth"
	return keyPaid || t.apiKeySource == "none" && p.metered()
}
