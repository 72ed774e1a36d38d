package openai

import (
	"cmp"
	"encoding/json"
	"regexp"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/internal/schema"
	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/internal/wire/chat"
	"github.com/turnout-go/turnout/internal/wire/responses"
	"github.com/turnout-go/turnout/promptgen"
)

// OpenAI's own models take either a temperature or an effort, and refuse the other.
var (
	reasoningModel = regexp.MustCompile(`^(gpt-([5-9]|\d\d+\b)|o\d|codex-)`)
	plainModel     = regexp.MustCompile(`^(ft:)?(chat)?gpt-[34]|^gpt-.*-chat`)
)

type dialect struct {
	wire.Format
	host preset
	api  API
}

func newDialect(host preset, api API) (d dialect, path string) {
	if api == Responses {
		return dialect{responses.Format{}, host, api}, "responses"
	}
	format := chat.Format{MaxCompletionTokens: host.MaxCompletionTokens, NoStreamOptions: host.NoStreamOptions, CallIDLength: host.CallIDLength}
	return dialect{format, host, api}, "chat/completions"
}

func (d dialect) Features() promptgen.Features {
	return promptgen.Features{Images: !d.host.NoImages, History: true, Tools: true, Stop: d.api == Chat}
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
	case len(req.Stop) > 0 && d.host.MaxCompletionTokens && reasons(model):
		return fault.Unsupported.Errorf("%s takes no stop sequences", model)
	default:
		return nil
	}
}

func (d dialect) Adapt(call *wire.Call) []string {
	ignored := call.CacheHints()
	if call.Temperature != nil && reasons(call.Model) {
		call.Temperature, ignored = nil, append(ignored, "temperature")
	}
	switch {
	case call.Reasoning == "":
	case call.Reasoning == promptgen.ReasoningOff && plainModel.MatchString(call.Model):
	case d.host.NoEffort, plainModel.MatchString(call.Model):
		ignored = append(ignored, "reasoning")
	case call.Reasoning == promptgen.ReasoningOff:
		call.Effort = cmp.Or(d.host.EffortOff, string(promptgen.ReasoningLow))
	default:
		call.Effort = string(call.Reasoning)
	}
	return ignored
}

func reasons(model string) bool {
	return reasoningModel.MatchString(model) && !plainModel.MatchString(model)
}
