package anthropic

import (
	"encoding/json"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/internal/schema"
	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/internal/wire/messages"
	"github.com/turnout-go/turnout/promptgen"
)

const (
	highestTemperature = 1
	smallestBudget     = 1024
)

var thinkingBudgets = map[promptgen.Reasoning]int{
	promptgen.ReasoningLow:    2048,
	promptgen.ReasoningMedium: 8192,
	promptgen.ReasoningHigh:   32_768,
}

type dialect struct{ messages.Format }

func (dialect) Features() promptgen.Features {
	return promptgen.Features{Images: true, History: true, Tools: true, Stop: true}
}

func (dialect) Shape(source json.RawMessage) schema.Shape { return schema.Closed(source) }

func (dialect) Supports(req promptgen.Request, model string) error {
	if req.ToolChoice.Forces() && !traitsOf(model).forcedTools {
		return fault.Unsupported.Errorf("%s cannot be forced to call a tool", model).WithFix("ask for the call in the prompt")
	}
	return nil
}

func (dialect) Adapt(call *wire.Call) (ignored []string) {
	if call.Reasoning == "" && call.Temperature == nil {
		return nil
	}
	model := traitsOf(call.Model)
	if !setReasoning(call, model) {
		ignored = append(ignored, "reasoning")
	}
	thinks := call.ThinkingBudget > 0 || call.Effort != "" && call.Reasoning != promptgen.ReasoningOff
	if t := call.Temperature; t != nil && (!model.temperature || thinks || *t > highestTemperature) {
		call.Temperature, ignored = nil, append(ignored, "temperature")
	}
	return ignored
}

// setReasoning reports whether the model can reason as the call asks.
func setReasoning(call *wire.Call, model traits) bool {
	switch {
	case call.Reasoning == "", call.Reasoning == promptgen.ReasoningOff && model.thinkingBudget:
		return true
	case call.Reasoning == promptgen.ReasoningOff:
		call.Effort = string(promptgen.ReasoningLow) // The newest models always may think.
		return true
	case call.ToolChoice.Forces():
		return false // The API refuses the two together.
	case !model.thinkingBudget:
		call.Effort = string(call.Reasoning)
		return true
	}
	// The thinking counts towards the cap, and must leave room for the answer.
	budget := min(thinkingBudgets[call.Reasoning], call.MaxTokens/2)
	if budget >= smallestBudget {
		call.ThinkingBudget = budget
	}
	return budget >= smallestBudget
}
