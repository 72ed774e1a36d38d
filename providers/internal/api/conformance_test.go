package api_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"go.uber.org/fx"

	"github.com/turnout-go/turnout/providers/anthropic"
	"github.com/turnout-go/turnout/providers/openai"
	"github.com/turnout-go/turnout/providers/providertest"
)

func TestConformance(t *testing.T) {
	forEachFormat(t, func(t *testing.T, f format) {
		states := map[providertest.Trouble]http.HandlerFunc{
			providertest.Healthy:      f.says("ok"),
			providertest.RefusesLogin: fails(401, "no"),
			providertest.AtLimit:      fails(429, "no"),
			providertest.Down:         fails(500, "no"),
			providertest.Stalled:      stallsAfter(""),
		}
		var state atomic.Pointer[http.HandlerFunc]
		h := listen(t, func(w http.ResponseWriter, r *http.Request) { (*state.Load())(w, r) })
		providertest.Suite{
			Config:  chainOf(f.at(h.url)),
			Options: []fx.Option{anthropic.Module, openai.Module},
			Backend: func(trouble providertest.Trouble) { state.Store(new(states[trouble])) },
		}.Run(t)
	})
}
