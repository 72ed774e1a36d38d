package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/turnout-go/turnout/embeddings"
	"github.com/turnout-go/turnout/internal/wire/embed"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/price"
	"github.com/turnout-go/turnout/registry"
)

// Embeddings is the handler of the embed task, in OpenAI's format.
type Embeddings struct {
	Client  *Client
	URL     string
	Offered embeddings.Offer
	// Packed asks for the vectors in base64.
	Packed bool
}

// Offer declares the models and the batches.
func (h *Embeddings) Offer() embeddings.Offer { return h.Offered }

func (h *Embeddings) model(req embeddings.Request) string {
	return h.Client.withoutOwnPrefix(cmp.Or(h.Client.Config.ModelMap[req.Model], req.Model))
}

// Estimate prices the texts.
func (h *Embeddings) Estimate(req embeddings.Request) (registry.Cost, error) {
	return h.Client.estimate(h.model(req), promptgen.Usage{PromptTokens: req.RoughTokens()}, 0), h.Client.unset
}

// Handle embeds one batch.
func (h *Embeddings) Handle(ctx context.Context, req embeddings.Request) (answer embeddings.Answer, err error) {
	req.Model = h.model(req)
	e := exchange{method: http.MethodPost, url: h.URL, model: req.Model}
	if e.body, err = embed.Encode(req, h.Packed); err != nil {
		return answer, err
	}
	e.readBody = func(body []byte) (err error) {
		answer, err = embed.Decode(body)
		return err
	}
	if err := h.Client.send(ctx, &e); err != nil {
		return embeddings.Answer{}, err
	}

	rates, known := h.Client.price(req.Model)
	answer.CostUSD = price.Of(rates, promptgen.Usage{PromptTokens: answer.Tokens}, 0)
	answer.CostUnknown = !known || answer.Tokens == 0 && !price.IsFree(rates)
	return answer, nil
}
