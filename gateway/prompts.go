package gateway

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/turnout-go/turnout/internal/wire"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/route"
)

func (x *exchange) asked() (*wire.Asked, error) {
	body, err := x.body()
	if err != nil {
		return nil, err
	}
	return x.format.Read(body)
}

func (h *Handler) answer(x *exchange) error {
	asked, err := x.asked()
	if err != nil {
		return err
	}
	req := asked.Request
	var options []route.Option
	if req.Model, options, err = h.direct(x, promptgen.Task.Name, asked.Model); err != nil {
		return err
	}
	if asked.Stream {
		return h.stream(x, asked, req, options)
	}

	result, err := h.prompts.Generate(x.ctx(), req, options...)
	if err != nil {
		return err
	}
	x.note("", outcomeOf(asked, &result))
	x.reply(http.StatusOK, x.format.Write(asked, result.Answer))
	return nil
}

func outcomeOf(asked *wire.Asked, result *promptgen.Result) outcome {
	return outcome{result.Provider, result.Meta.Model, result.Attempts, result.Cached, slices.Concat(asked.Ignored, result.Meta.Ignored)}
}

// stream sends nothing before the first content, so that a call that fails until
// then has a real status.
func (h *Handler) stream(x *exchange, asked *wire.Asked, req promptgen.Request, options []route.Option) error {
	var teller wire.Teller
	events := &eventWriter{exchange: x}
	defer x.allowWrite() // For the trailers.
	for event, err := range h.prompts.Stream(x.ctx(), req, options...) {
		switch {
		case err != nil && teller == nil:
			return err
		case err != nil:
			failure, _ := x.explain(err)
			teller.Fail(failure)
		case event.Type == promptgen.EventStart:
			events.begin(event.Provider, asked.Ignored)
			teller = x.format.Stream(asked, events.add)
			continue // Its content follows at once.
		case event.Type == promptgen.EventText:
			teller.Text(event.Text)
		case event.Type == promptgen.EventDone:
			teller.Done(event.Result.Answer)
			x.note(http.TrailerPrefix, outcomeOf(asked, event.Result))
		}
		if !events.flush() {
			break
		}
	}
	return nil
}

// An eventWriter sends server-sent events.
type eventWriter struct {
	*exchange
	unsent []byte
}

func (e *eventWriter) begin(provider string, ignored []string) {
	header := e.w.Header()
	header.Set("Content-Type", "text/event-stream")
	header.Set("Cache-Control", "no-store")
	header.Set("X-Accel-Buffering", "no")
	header.Set(providerHeader, provider)
	e.noteIgnored("", ignored)
}

func (e *eventWriter) add(name string, data []byte) {
	if name != "" {
		e.unsent = append(append(append(e.unsent, "event: "...), name...), '\n')
	}
	e.unsent = append(append(append(e.unsent, "data: "...), data...), "\n\n"...)
}

// flush reports false if the client has left, or does not read.
func (e *eventWriter) flush() bool {
	if len(e.unsent) == 0 {
		return true
	}
	err := e.write(e.unsent)
	e.unsent = e.unsent[:0]
	if flushErr := e.control.Flush(); !errors.Is(flushErr, http.ErrNotSupported) {
		err = cmp.Or(err, flushErr)
	}
	// On HTTP/2 a deadline ends a stream even while the model is just silent.
	_ = e.control.SetWriteDeadline(time.Time{})
	return err == nil
}

// countTokens guesses, as no provider is asked.
func countTokens(x *exchange) error {
	asked, err := x.asked()
	if err != nil {
		return err
	}
	x.reply(http.StatusOK, wire.Written(&struct {
		Tokens int `json:"input_tokens"`
	}{asked.RoughTokens()}))
	return nil
}
