package gateway

import (
	"net/http"
	"slices"
	"strings"

	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/route"
)

// defaultName is the model that stands for the chain itself.
const defaultName = "default"

// A target is where a request's "model" sends it.
type target struct {
	// via is a route, a pool or a provider. Empty means the chain.
	via   string
	model string
}

func (h *Handler) names(task string) []string {
	return slices.Concat(h.router.Names(task), h.router.Providers(task))
}

func (h *Handler) targetOf(task, model string) target {
	model = strings.TrimSpace(model)
	name, rest, _ := strings.Cut(model, "/")
	if via, known := config.Resolve(name, h.names(task)); known {
		return target{via, rest}
	}
	// It was meant to be pinned, so it must fail, and not go down the chain.
	if h.providers.TypeOf(name) != "" {
		return target{name, rest}
	}
	if strings.EqualFold(model, defaultName) {
		return target{}
	}
	return target{model: model}
}

// isWithin reports whether one of a key's routes allows the target.
func (t target) isWithin(allowed string) bool {
	name, model, hasModel := strings.Cut(allowed, "/")
	if t.via == "" {
		return strings.EqualFold(allowed, defaultName)
	}
	return strings.EqualFold(name, t.via) && (!hasModel || model == t.model)
}

// direct checks that the key may make a call, and returns its model and options.
func (h *Handler) direct(x *exchange, task, model string) (string, []route.Option, error) {
	t := h.targetOf(task, model)
	if !x.key.allows(t) {
		return "", nil, refuse(http.StatusForbidden, "model_not_allowed", "this key's models are "+strings.Join(x.key.Routes, ", "))
	}
	options := make([]route.Option, 0, 2)
	if t.via != "" {
		options = append(options, route.Via(t.via))
	}
	if x.key != owner {
		options = append(options, route.Scope(x.key.name))
	}
	return t.model, options, x.key.spendRate(x.ctx(), h.lanes)
}
