package cli

import (
	"strings"

	"github.com/turnout-go/turnout/promptgen"
)

// System returns a request's system prompt. Both CLIs take a blank one for none,
// and would go on with their own or the last.
func System(req promptgen.Request) string {
	if strings.TrimSpace(req.System) == "" {
		return DefaultSystem
	}
	return req.System
}

// Effort returns both CLIs' name for a level of reasoning. Neither can turn it off.
func Effort(reasoning promptgen.Reasoning) string {
	if reasoning == promptgen.ReasoningOff {
		return string(promptgen.ReasoningLow)
	}
	return string(reasoning)
}

// Meta returns what can be said of a call before its answer.
func (t *Tool) Meta(req promptgen.Request, model string) promptgen.Meta {
	meta := promptgen.Meta{Provider: t.program.Name, Model: model, ModelRequested: req.Model, Effort: Effort(req.Reasoning)}
	if req.Temperature != nil {
		meta.Ignored = append(meta.Ignored, "temperature")
	}
	// codex has no such setting, and claude has the model go on when it is reached.
	if req.MaxTokens != 0 {
		meta.Ignored = append(meta.Ignored, "maxTokens")
	}
	meta.Ignored = append(meta.Ignored, req.CacheHints()...)
	return meta
}
