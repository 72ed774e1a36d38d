// Package codex answers prompts through the local Codex CLI, with the user's
// login and model provider. A call is one turn, with no tools, and none of the
// user's AGENTS.md, skills, hooks or MCP servers.
package codex

import (
	"context"
	"regexp"
	"unicode/utf8"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/providers/internal/cli"
	"github.com/turnout-go/turnout/registry"
)

const typeName = "codex"

// longestPrompt is the CLI's own limit, in characters.
const longestPrompt = 1 << 20

// Module links the provider type "codex".
var Module = providers.Type[Config]{
	Name:        typeName,
	Defaults:    cli.Defaults("codex"),
	Open:        open,
	Concurrency: cli.Concurrency,
	Implicit:    true,
	ChainRank:   2,
}.Module()

// Config is the settings of a codex instance: Bin, TextModel, ModelMap,
// Timeout, WorkDir and Env.
type Config = cli.Config

// withheld matches the variables that move a call from the plan to a bill, and
// the one that would put its state outside its private folder.
var withheld = regexp.MustCompile(`^(OPENAI_API_KEY|CODEX_API_KEY|OPENAI_(FEDERATION|IDENTITY_TOKEN)\w*|CODEX_SQLITE_HOME)$`)

type provider struct {
	tool  *cli.Tool
	build buildCache
}

func open(_ context.Context, _ string, config Config) (providers.Instance, error) {
	tool, err := cli.New(cli.Program{
		Name:      typeName,
		Install:   `run "npm install -g @openai/codex"`,
		Login:     `run "codex login"`,
		Withholds: withheld.MatchString,
	}, config)
	if err != nil {
		return providers.Instance{}, err
	}
	p := &provider{tool: tool, build: newBuildCache()}
	return providers.Instance{
		Handlers:   []registry.Binding{promptgen.Task.Bind(p)},
		Configured: tool.Configured,
		Diagnose:   func(ctx context.Context) []providers.Finding { return tool.Diagnose(ctx, p.checkLogin) },
	}, nil
}

func (p *provider) Estimate(req promptgen.Request) (registry.Cost, error) {
	if len(req.Prompt) > longestPrompt && utf8.RuneCountInString(req.Prompt) > longestPrompt {
		return registry.Cost{}, fault.Unsupported.Errorf("it takes prompts of at most %d characters", longestPrompt)
	}
	user, err := p.readAccount()
	if err != nil {
		return registry.Cost{}, err
	}
	return cli.Estimate(req, p.model(req), user.metered()), nil
}

func (p *provider) Handle(ctx context.Context, req promptgen.Request) (promptgen.Answer, error) {
	ctx, cancel := p.tool.Timed(ctx)
	defer cancel()
	call, err := p.newCall(req)
	if err != nil {
		return promptgen.Answer{}, err
	}
	space, err := p.tool.NewWorkspace()
	if err != nil {
		return promptgen.Answer{}, err
	}
	defer space.Remove()

	command, err := p.command(ctx, space, call)
	if err != nil {
		return promptgen.Answer{}, err
	}
	var turn turn
	exit, err := p.tool.Run(ctx, space, command, turn.readLine)
	if err != nil {
		return promptgen.Answer{}, err
	}
	if !turn.ended && turn.lastError == "" {
		return promptgen.Answer{}, p.tool.NoResult(exit)
	}
	return p.answer(call, &turn)
}
