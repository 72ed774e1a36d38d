package openai

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/internal/schema"
	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/internal/wire/chat"
	"github.com/turnout-go/turnout/internal/wire/responses"
	"github.com/turnout-go/turnout/promptgen"
)

// What OpenAI's own models take. A newer one is assumed to be like the newest.
var (
	// A reasoning model takes an effort, and a plain one a temperature and stop sequences.
	reasoningModel = regexp.MustCompile(`^(gpt-([5-9]|\d\d+\b)|o\d|codex-)`)
	plainModel     = regexp.MustCompile(`^(ft:)?(chat)?gpt-[34]|^gpt-.*-chat`)
	// These have the effort "none", at which they take a temperature.
	mayNotReason = regexp.MustCompile(`^gpt-(5\.[1-6](-mini|-nano|-sol|-terra|-luna)?|6-sol|6-luna|6\.1-terra)(-[\d-]+)?$`)
	// On Chat Completions the first call tools only at that effort, and the second never.
	toolsWithoutReasoning = regexp.MustCompile(`^gpt-(5\.[4-9]|6-sol|6-luna)`)
	toolsOnlyInResponses  = regexp.MustCompile(`^gpt-(6\.|6-astra|[7-9])`)
)

const noEffort = "none"

type dialect struct {
	wire.Format
	host preset
	api  API
}

func newDialect(host preset, api API) (d dialect, path string) {
	if api == Responses {
		return dialect{responses.Format{ChatSchema: host.ResponsesViaChat, HidesCuts: host.ResponsesViaChat}, host, api}, "responses"
	}
	format := chat.Format{
		MaxCompletionTokens: host.MaxCompletionTokens,
		NoStreamOptions:     host.NoStreamOptions,
		CallIDLength:        host.CallIDLength,
		WantsThought:        host.WantsThought,
		WantsSignature:      host.WantsSignature,
	}
	return dialect{format, host, api}, "chat/completions"
}

func (d dialect) Features() promptgen.Features {
	return promptgen.Features{Images: !d.host.NoImages, History: true, Tools: true, Stop: d.api == Chat && !d.host.NoStops}
}

func (dialect) Model(name string) string { return name }

func (d dialect) Shape(source json.RawMessage) schema.Shape {
	if d.host.NoSchemas {
		return schema.InWords(source)
	}
	return schema.Strict(source)
}

func (d dialect) Supports(req promptgen.Request, model string) error {
	switch {
	case model == "" && !d.host.OneModel:
		return fault.Unsupported.Errorf("it has no model for this request").WithFix(`set the provider's "model"`)
	case req.ToolChoice.Forces() && d.host.NoForcedTools:
		return fault.Unsupported.Errorf("it cannot force a tool call")
	case d.host.MostStops > 0 && len(req.Stop) > d.host.MostStops:
		return fault.Unsupported.Errorf("it takes at most %d stop sequences", d.host.MostStops)
	case len(req.Stop) > 0 && d.atOwnChat() && reasons(model):
		return fault.Unsupported.Errorf("%s takes no stop sequences", model)
	case len(req.Tools) > 0 && d.atOwnChat() && toolsOnlyInResponses.MatchString(model):
		return fault.Unsupported.Errorf("%s calls no tools on Chat Completions", model).WithFix(`set the provider's "api" to "responses"`)
	default:
		return nil
	}
}

// atOwnChat reports whether this is Chat Completions at OpenAI or Azure. A proxy
// for their models may make up for its limits.
func (d dialect) atOwnChat() bool {
	return d.api == Chat && d.host.Vendor == typeName && d.host.MaxCompletionTokens
}

func (d dialect) Adapt(call *wire.Call) []string {
	ignored := call.CacheHints()
	d.adaptTools(call)
	effort, honoured := d.effort(call)
	call.Effort = effort
	if call.Temperature != nil && reasons(call.Model) && effort != noEffort {
		call.Temperature, ignored = nil, append(ignored, "temperature")
	}
	if !honoured {
		ignored = append(ignored, "reasoning")
	}
	return ignored
}

// adaptTools makes a choice that the host lacks by what it offers.
func (d dialect) adaptTools(call *wire.Call) {
	switch name := call.ToolChoice.Tool(); {
	case call.ToolChoice == promptgen.ToolsNone && d.host.NoForcedTools:
		call.Tools = nil
	case name != "" && d.host.NoNamedTool:
		call.Tools = slices.DeleteFunc(slices.Clone(call.Tools), func(tool promptgen.Tool) bool { return tool.Name != name })
		call.ToolChoice = promptgen.ToolsRequired
	}
}

func (d dialect) effort(call *wire.Call) (effort string, honoured bool) {
	isOff := call.Reasoning == promptgen.ReasoningOff
	switch {
	case len(call.Tools) > 0 && d.atOwnChat() && toolsWithoutReasoning.MatchString(call.Model):
		return noEffort, isOff || call.Reasoning == ""
	case call.Reasoning == "":
		return "", true
	case plainModel.MatchString(call.Model):
		return "", isOff
	case !d.takesEffort(call.Model):
		return "", false
	case isOff && mayNotReason.MatchString(call.Model):
		return noEffort, true
	case isOff:
		return cmp.Or(d.host.EffortOff, string(promptgen.ReasoningLow)), true
	default:
		return string(call.Reasoning), true
	}
}

func (d dialect) takesEffort(model string) bool {
	if len(d.host.EffortModels) == 0 {
		return !d.host.NoEffort
	}
	return slices.ContainsFunc(d.host.EffortModels, func(start string) bool { return strings.HasPrefix(model, start) })
}

func reasons(model string) bool {
	return reasoningModel.MatchString(model) && !plainModel.MatchString(model)
}
