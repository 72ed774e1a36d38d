package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/registry"
)

const diagnosisTime = 15 * time.Second

// Instance returns a provider of the handlers. modelsPath is the endpoint that
// lists the host's models, which checks a key at no cost.
func (c *Client) Instance(modelsPath, promptsPath string, handlers ...registry.Binding) providers.Instance {
	return providers.Instance{
		Handlers:   handlers,
		Configured: c.Configured,
		Diagnose: func(ctx context.Context) []providers.Finding {
			return c.diagnose(ctx, c.URL(modelsPath), c.URL(promptsPath))
		},
		Close: c.Close,
	}
}

func (c *Client) diagnose(ctx context.Context, modelsURL, promptsURL string) []providers.Finding {
	key := "none is sent"
	if c.Config.APIKeyEnv != "" {
		key = "from " + c.Config.APIKeyEnv
	}
	findings := []providers.Finding{providers.NewFinding("key", key, c.unset)}
	if c.unset != nil {
		return findings
	}

	ctx, cancel := context.WithTimeoutCause(ctx, diagnosisTime, fault.Outage.Errorf("no reply in %s", diagnosisTime))
	defer cancel()
	err := c.send(ctx, &exchange{method: http.MethodGet, url: modelsURL, readBody: func([]byte) error { return nil }})
	switch {
	case errors.Is(err, fault.Terminal), errors.Is(err, fault.Unsupported):
		err = nil // It answered, and has no such list.
	case errors.Is(err, fault.Outage):
		err = fault.Of(err).WithFix(`check that it runs, and the provider's "baseUrl"`)
	}
	if err == nil {
		err = c.checkKey(ctx, promptsURL)
	}
	return append(findings, providers.NewFinding("reachable", c.base.Host, err))
}

// checkKey is for a host that lists its models to anyone. The request is empty, so
// it is refused either way, and costs nothing.
func (c *Client) checkKey(ctx context.Context, url string) error {
	err := c.send(ctx, &exchange{method: http.MethodPost, url: url, body: []byte("{}"), readBody: func([]byte) error { return nil }})
	if errors.Is(err, fault.Auth) {
		return err
	}
	return nil
}
