package oracle_test

import (
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/turnout-go/turnout/promptgen"
)

type messagesParams = anthropic.MessageNewParams

func TestMessages(t *testing.T) {
	const model = "claude-sonnet-5" // Later ones cannot be forced to call a tool.
	api[messagesParams, *anthropic.Message]{
		name: "messages", settings: "type: anthropic", model: model, pairs: messagesPairs,
		plain: func() messagesParams {
			return messagesParams{Model: model, MaxTokens: maxTokens, Messages: []anthropic.MessageParam{
				anthropic.NewUserMessage(anthropic.NewTextBlock(prompt)),
			}}
		},
		offerTools: messagesTools(anthropic.ToolChoiceUnionParam{}),
		answerTools: func(p *messagesParams, reply *anthropic.Message) {
			calls := messagesOutcome(reply).Calls
			p.Messages = append(p.Messages, reply.ToParam(), anthropic.NewUserMessage(
				anthropic.NewToolResultBlock(calls[0].ID, toolOutput, false),
				anthropic.NewToolResultBlock(calls[1].ID, toolFailure, true),
			))
		},
		ask: func(h *host, p messagesParams) (*anthropic.Message, error) {
			return h.anthropic().Messages.New(h.t.Context(), p)
		},
		stream:  streamMessage,
		outcome: messagesOutcome,
	}.run(t)
}

var messagesPairs = []pair[messagesParams]{
	{"plain", plain, func(*messagesParams) {}},
	{"a cached system prompt", withCachedSystem, func(p *messagesParams) {
		p.System = []anthropic.TextBlockParam{{Text: system, CacheControl: anthropic.NewCacheControlEphemeralParam()}}
	}},
	{"history", withHistory, messagesHistory},
	{"tools and history cached for an hour", func(r *promptgen.Request) {
		withHistory(r)
		withTools("")(r)
		r.CacheSystem, r.Messages[1].Cache, r.CacheTTL = true, true, promptgen.CacheOneHour
	}, func(p *messagesParams) {
		messagesHistory(p)
		messagesTools(anthropic.ToolChoiceUnionParam{})(p)
		mark := anthropic.CacheControlEphemeralParam{TTL: anthropic.CacheControlEphemeralTTLTTL1h}
		p.Tools[0].OfTool.CacheControl, p.Messages[1].OfAssistant.Content[0].OfText.CacheControl = mark, mark
	}},
	{"an image", withImage, func(p *messagesParams) {
		p.Messages[0] = anthropic.NewUserMessage(anthropic.NewImageBlockBase64("image/png", pictureBase64), anthropic.NewTextBlock(prompt))
	}},
	{"tools", withTools(""), messagesTools(anthropic.ToolChoiceUnionParam{})},
	{"tools auto", withTools(promptgen.ToolsAuto), messagesTools(anthropic.ToolChoiceUnionParam{OfAuto: &anthropic.ToolChoiceAutoParam{}})},
	{"tools none", withTools(promptgen.ToolsNone), messagesTools(anthropic.ToolChoiceUnionParam{OfNone: &anthropic.ToolChoiceNoneParam{}})},
	{"tools required", withTools(promptgen.ToolsRequired), messagesTools(anthropic.ToolChoiceUnionParam{OfAny: &anthropic.ToolChoiceAnyParam{}})},
	{"a named tool", withTools(toolName), messagesTools(anthropic.ToolChoiceParamOfTool(toolName))},
	{"a schema", withSchema, func(p *messagesParams) { p.OutputConfig.Format.Schema = schema }},
	{"an effort", withReasoning("claude-opus-5-5", promptgen.ReasoningHigh), func(p *messagesParams) {
		p.Model, p.OutputConfig.Effort = "claude-opus-5-5", anthropic.OutputConfigEffortHigh
		p.Thinking.OfAdaptive = &anthropic.ThinkingConfigAdaptiveParam{}
	}},
	{"a thinking budget", withReasoning("claude-haiku-4-5", promptgen.ReasoningLow), func(p *messagesParams) {
		p.Model, p.Thinking = "claude-haiku-4-5", anthropic.ThinkingConfigParamOfEnabled(2048)
	}},
	{"stops", withStops, func(p *messagesParams) { p.StopSequences = stops }},
}

func messagesHistory(p *messagesParams) {
	p.Messages = []anthropic.MessageParam{
		anthropic.NewUserMessage(anthropic.NewTextBlock(earlier)),
		anthropic.NewAssistantMessage(anthropic.NewTextBlock(earlierAnswer)),
		p.Messages[0],
	}
}

func messagesTools(choice anthropic.ToolChoiceUnionParam) func(*messagesParams) {
	return func(p *messagesParams) {
		input := anthropic.ToolInputSchemaParam{Properties: properties, Required: required, ExtraFields: map[string]any{"additionalProperties": false}}
		tool := anthropic.ToolParam{Name: toolName, Description: anthropic.String(toolPurpose), InputSchema: input}
		p.Tools, p.ToolChoice = []anthropic.ToolUnionParam{{OfTool: &tool}}, choice
	}
}

func (h *host) anthropic() *anthropic.Client {
	return new(anthropic.NewClient(
		option.WithBaseURL(h.URL), option.WithHTTPClient(h.Client()), option.WithoutEnvironmentDefaults(),
		// Left to itself it asks for the version 2026-10-21, with the key as a bearer
		// token. Turnout keeps to what the SDK's v1 sends, which other hosts know too.
		option.WithHeader("Anthropic-Version", "2023-06-01"), option.WithHeader("X-Api-Key", key),
	))
}

func streamMessage(h *host, p messagesParams) (*anthropic.Message, error) {
	stream := h.anthropic().Messages.NewStreaming(h.t.Context(), p)
	defer stream.Close()
	var whole anthropic.Message
	for stream.Next() {
		if err := whole.Accumulate(stream.Current()); err != nil {
			return nil, err
		}
	}
	return &whole, stream.Err()
}

func messagesOutcome(reply *anthropic.Message) outcome {
	finishes := map[anthropic.StopReason]promptgen.FinishReason{
		anthropic.StopReasonStopSequence: promptgen.FinishStop,
		anthropic.StopReasonMaxTokens:    promptgen.FinishLength,
		anthropic.StopReasonToolUse:      promptgen.FinishToolCalls,
	}
	u := reply.Usage
	o := outcome{Model: reply.Model, Finish: finishes[reply.StopReason], StopSequence: reply.StopSequence, Usage: promptgen.Usage{
		PromptTokens:     int(u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens),
		CompletionTokens: int(u.OutputTokens),
		CachedTokens:     int(u.CacheReadInputTokens),
		CacheWriteTokens: int(u.CacheCreationInputTokens),
	}}
	for _, block := range reply.Content {
		o.Text += block.Text
		if block.Type == "tool_use" {
			o.Calls = append(o.Calls, toolCall{block.ID, block.Name, string(block.Input)})
		}
	}
	return o
}
