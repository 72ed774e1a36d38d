package promptgen

import (
	"context"
	"strings"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/registry"
)

// Features are the parts of a request that a provider cannot just leave out.
type Features struct {
	Images bool
	// History is [Request.Messages].
	History bool
	Tools   bool
	// Stop is [Request.Stop].
	Stop bool
}

// Featured is a handler that takes more than one turn of text. Any other never
// gets a request that needs a feature: for it, that is [fault.Unsupported].
type Featured interface {
	Features() Features
}

// missingFor names the features that req needs and f lacks.
func (f Features) missingFor(req Request) []string {
	var missing []string
	note := func(name string, needed, has bool) {
		if needed && !has {
			missing = append(missing, name)
		}
	}
	note("images", req.imageCount() > 0, f.Images)
	note("history", len(req.Messages) > 0, f.History)
	note("tools", len(req.Tools) > 0, f.Tools)
	note("stop sequences", len(req.Stop) > 0, f.Stop)
	return missing
}

// guarded is a provider's handler, with what holds for all of them.
type guarded struct {
	handler  registry.Handler[Request, Answer]
	features Features
}

func guard(handler registry.Handler[Request, Answer]) registry.Handler[Request, Answer] {
	g := guarded{handler: handler}
	if featured, ok := handler.(Featured); ok {
		g.features = featured.Features()
	}
	return g
}

func (g guarded) Estimate(req Request) (registry.Cost, error) {
	if missing := g.features.missingFor(req); missing != nil {
		return registry.Cost{}, fault.Unsupported.Errorf("it takes no %s", strings.Join(missing, " or "))
	}
	return registry.Estimate(g.handler, req)
}

func (g guarded) Handle(ctx context.Context, req Request) (Answer, error) {
	// A handler may pass on the request that it got, but not its caller's stream.
	reader := req.stream
	req.stream, req.emitter = nil, nil
	if reader != nil {
		return reader.attempt(ctx, req, g.handler)
	}
	return g.handler.Handle(ctx, req)
}
