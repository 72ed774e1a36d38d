package api

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/turnout-go/turnout/internal/schema"
	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/price"
	"github.com/turnout-go/turnout/registry"
)

// Dialect is how one provider type asks its host for an answer.
type Dialect interface {
	wire.Format
	promptgen.Featured
	// Model may put a model's name in the host's own spelling.
	Model(name string) string
	// Supports returns why the model cannot do what the request needs, if it cannot.
	Supports(req promptgen.Request, model string) error
	// Shape returns a response schema as the host takes it.
	Shape(source json.RawMessage) schema.Shape
	// Adapt fits a call's settings to its model, and names those that it drops.
	Adapt(call *wire.Call) (ignored []string)
}

// Prompts is the handler of the prompt-gen task.
type Prompts struct {
	Dialect
	Client *Client
	// Type and Name are the provider's.
	Type, Name string
	URL        string
}

func (p *Prompts) model(req promptgen.Request) string { return p.Model(p.Client.Model(req.Model)) }

// Estimate prices the request's input, and its answer if that has a cap.
func (p *Prompts) Estimate(req promptgen.Request) (registry.Cost, error) {
	model := p.model(req)
	if err := cmp.Or(p.Client.unset, p.Supports(req, model)); err != nil {
		return registry.Cost{}, err
	}
	usage := promptgen.Usage{PromptTokens: req.RoughTokens(), CompletionTokens: cmp.Or(req.MaxTokens, p.Client.Config.MaxTokens)}
	cost := estimate(model, p.Client.price(model), usage, cmp.Or(p.maxTokens(req), longestAnswer))
	// A provider's cap above its lane's tokens a minute would have every call refused.
	cost.Tokens = usage.PromptTokens + req.MaxTokens
	return cost, nil
}

func (p *Prompts) maxTokens(req promptgen.Request) int {
	return cmp.Or(req.MaxTokens, p.Client.Config.MaxTokens, p.Client.Host.MaxTokens)
}

// Handle makes one request.
func (p *Prompts) Handle(ctx context.Context, req promptgen.Request) (promptgen.Answer, error) {
	call := &wire.Call{Request: req}
	call.Model = p.model(req)
	call.MaxTokens = p.maxTokens(req)
	call.Source = p.Name + "/" + call.Model
	var shape schema.Shape
	if req.ResponseSchema != nil {
		shape = p.Shape(req.ResponseSchema)
		call.ResponseSchema, call.System = shape.JSON, strings.TrimSpace(req.System+shape.Instruction)
	}
	ignored := p.Adapt(call)

	reply, err := p.exchange(ctx, call, !shape.Reshapes())
	if err != nil {
		return promptgen.Answer{}, err
	}
	answer := reply.Answer
	if len(answer.ToolCalls) == 0 {
		answer.Text = shape.Restore(answer.Text)
	}
	answer.Meta.Provider, answer.Meta.Model = p.Type, cmp.Or(answer.Meta.Model, call.Model)
	answer.Meta.ModelRequested, answer.Meta.Effort, answer.Meta.Ignored = req.Model, call.Effort, ignored
	answer.CostUSD, answer.CostUnknown = p.bill(&reply, call.Model)
	if reply.Refused {
		answer.FinishReason = promptgen.FinishRefused
	}
	return answer, nil
}

func (p *Prompts) exchange(ctx context.Context, call *wire.Call, streamsText bool) (reply wire.Reply, err error) {
	e := exchange{method: http.MethodPost, url: p.URL, model: call.Model}
	if e.body, err = p.Encode(call); err != nil {
		return reply, err
	}
	e.readBody = func(body []byte) (err error) {
		reply, err = p.Decode(body, call)
		return err
	}
	if call.Streams() {
		emit := call.Emit
		if !streamsText {
			emit = func(string) { call.Emit("") }
		}
		e.readStream = func(body io.Reader) (err error) {
			reply, err = p.DecodeStream(body, call, emit)
			return err
		}
	}
	err = p.Client.send(ctx, &e)
	return reply, err
}

func (p *Prompts) bill(reply *wire.Reply, model string) (usd float64, unknown bool) {
	// Others have a field of that name too, in units of their own.
	if reply.BilledUSD != nil && p.Client.Host.EveryVendor {
		return *reply.BilledUSD, false
	}
	rates := p.Client.price(model)
	if !price.IsKnown(rates) || !reply.Counted && !price.IsFree(rates) {
		return 0, true
	}
	return price.Of(rates, reply.Usage, reply.HourCacheTokens), false
}
