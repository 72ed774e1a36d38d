package claude

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/providers/internal/cli"
)

func (p *provider) checkLogin(ctx context.Context, space *cli.Workspace) (string, error) {
	reply, err := p.tool.Ask(ctx, space, cli.Command{Args: []string{"auth", "status"}, Env: p.guards()})
	if err != nil {
		return "", err
	}
	var status struct {
		LoggedIn     bool   `json:"loggedIn"`
		AuthMethod   string `json:"authMethod"`
		APIKeySource string `json:"apiKeySource"`
	}
	switch {
	case json.Unmarshal([]byte(reply.Stdout), &status) != nil:
		return "", p.noResult(reply.Exit)
	case !status.LoggedIn:
		return "", p.tool.Failure(fault.Auth, "not logged in")
	case status.APIKeySource != "":
		return "with a key from " + status.APIKeySource + ", so calls are billed", nil
	case p.metered():
		return "with a token or a cloud account, so calls are billed", nil
	default:
		return "with " + cmp.Or(status.AuthMethod, "an account"), nil
	}
}
