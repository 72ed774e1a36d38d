package promptgen

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"unicode/utf8"

	"github.com/turnout-go/turnout/registry"
	"github.com/turnout-go/turnout/route"
)

// Result is an answer, with the way that it came.
type Result struct {
	Answer
	// Provider is the name of the instance that answered.
	Provider string `json:"provider"`
	// Attempts lists every try in order. The last is the one that answered.
	Attempts []route.Attempt `json:"attempts"`
}

// Answer is what a handler returns. Only Text is required.
type Answer struct {
	// Text is JSON that fits the request's schema, if it has one.
	Text         string       `json:"text"`
	FinishReason FinishReason `json:"finishReason"`
	ToolCalls    []ToolCall   `json:"toolCalls"`
	// CostUSD is what this call adds to a bill: 0 on a plan.
	CostUSD float64 `json:"costUsd"`
	// CostUnknown says that the call may be billed, at a price that is not known.
	CostUnknown bool  `json:"costUnknown,omitempty"`
	Usage       Usage `json:"usage"`
	Meta        Meta  `json:"meta"`
}

// FinishReason says why the model stopped.
type FinishReason string

// FinishStop means that the answer is complete.
const FinishStop FinishReason = "stop"

// ToolCall is a model's request to run a tool. The CLI providers make none.
type ToolCall struct {
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

// Usage counts a call's tokens. A count that the backend does not report is 0.
type Usage struct {
	// PromptTokens counts all input, CachedTokens and CacheWriteTokens included.
	PromptTokens     int `json:"promptTokens"`
	CompletionTokens int `json:"completionTokens"`
	CachedTokens     int `json:"cachedTokens"`
	CacheWriteTokens int `json:"cacheWriteTokens"`
}

// Meta says how a provider treated a request.
type Meta struct {
	// Provider is the type of the provider, such as "claude". If a handler leaves
	// it out, it is the instance's name.
	Provider string `json:"provider"`
	// Model is the model that served the call, if the provider knows it.
	Model string `json:"model,omitempty"`
	// ModelRequested is the request's model id as it was given.
	ModelRequested string `json:"modelRequested,omitempty"`
	// Effort is the backend's name for the level of reasoning that was set.
	Effort string `json:"effort,omitempty"`
	// ListCostUSD is what the call would cost at list prices, if that is known.
	ListCostUSD *float64 `json:"listCostUsd,omitempty"`
	// Usage holds the backend's own counts.
	Usage BackendUsage `json:"usage,omitzero"`
	// Ignored names the request's fields that the provider could not honour.
	Ignored []string `json:"ignored,omitempty"`
}

// BackendUsage is a call's tokens as its backend counts them.
type BackendUsage struct {
	InputTokens  int `json:"inputTokens"`
	OutputTokens int `json:"outputTokens"`
}

// LogValue gives the model and the answer's length, so that an answer that is
// passed to a logger does not end up in the log.
func (a Answer) LogValue() slog.Value {
	return slog.GroupValue(
		slog.String("model", a.Meta.Model),
		slog.Int("chars", utf8.RuneCountInString(a.Text)),
	)
}

func (a Answer) cost() registry.Cost {
	return registry.Cost{
		Model:   a.Meta.Model,
		Tokens:  a.Usage.PromptTokens + a.Usage.CompletionTokens,
		USD:     a.CostUSD,
		Unknown: a.CostUnknown,
	}
}

// withDefaults fills in what a handler may leave out.
func (a Answer) withDefaults() Answer {
	a.FinishReason = cmp.Or(a.FinishReason, FinishStop)
	if a.ToolCalls == nil {
		a.ToolCalls = []ToolCall{}
	}
	return a
}
