package gateway

import (
	"net/http"

	"github.com/turnout-go/turnout/embeddings"
	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/internal/wire/embed"
	"github.com/turnout-go/turnout/route"
)

// MaxEmbedInputs is the most texts in a request, whose vectors are all held at once.
const MaxEmbedInputs = 4096

func (h *Handler) embed(x *exchange) error {
	body, err := x.body()
	if err != nil {
		return err
	}
	asked, err := embed.Read(body)
	if err != nil {
		return err
	}
	if len(asked.Input) > MaxEmbedInputs {
		return fault.Invalid.Errorf("%d texts are more than the limit of %d", len(asked.Input), MaxEmbedInputs)
	}
	var options []route.Option
	if asked.Model, options, err = h.direct(x, embeddings.Task.Name, asked.Model); err != nil {
		return err
	}

	result, err := h.embedder.Embed(x.ctx(), asked.Request, options...)
	if err != nil {
		return err
	}
	x.note("", outcome{result.Provider, result.Model, result.Attempts, result.Cached, asked.Ignored})
	x.reply(http.StatusOK, embed.Write(result.Answer, asked.Packed))
	return nil
}
