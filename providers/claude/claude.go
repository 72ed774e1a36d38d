// Package claude answers prompts through the local Claude Code CLI, on the plan
// that it is logged in to. A call is one turn, with no tools, and none of the
// user's CLAUDE.md, memory, hooks or MCP servers.
package claude

import (
	"context"

	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers"
	"github.com/turnout-go/turnout/providers/internal/cli"
	"github.com/turnout-go/turnout/registry"
)

const typeName = "claude"

// Module links the provider type "claude".
var Module = providers.Type[Config]{
	Name:        typeName,
	Defaults:    cli.Defaults("claude"),
	Open:        open,
	Concurrency: cli.Concurrency,
	Implicit:    true,
	ChainRank:   1,
}.Module()

// Config is the settings of a claude instance: Bin, TextModel, ModelMap,
// Timeout, WorkDir and Env.
type Config = cli.Config

type provider struct {
	tool *cli.Tool
}

func open(_ context.Context, _ string, config Config) (providers.Instance, error) {
	tool, err := cli.New(cli.Program{
		Name:      typeName,
		Install:   `run "npm install -g @anthropic-ai/claude-code"`,
		Login:     `run "claude auth login"`,
		Withholds: func(name string) bool { return withholds(name, config) },
	}, config)
	if err != nil {
		return providers.Instance{}, err
	}
	p := &provider{tool: tool}
	return providers.Instance{
		Handlers:   []registry.Binding{promptgen.Task.Bind(p)},
		Configured: tool.Configured,
		Diagnose:   func(ctx context.Context) []providers.Finding { return tool.Diagnose(ctx, p.checkLogin) },
	}, nil
}

func (p *provider) Estimate(req promptgen.Request) (registry.Cost, error) {
	return cli.Estimate(req, p.model(req), p.passesBilling()), nil
}

func (p *provider) Handle(ctx context.Context, req promptgen.Request) (promptgen.Answer, error) {
	ctx, cancel := p.tool.Timed(ctx)
	defer cancel()
	space, err := p.tool.NewWorkspace()
	if err != nil {
		return promptgen.Answer{}, err
	}
	defer space.Remove()

	call := p.newCall(req)
	command, err := p.command(space, call)
	if err != nil {
		return promptgen.Answer{}, err
	}
	var turn turn
	exit, err := p.tool.Run(ctx, space, command, turn.readLine)
	if err != nil {
		return promptgen.Answer{}, err
	}
	// The CLI exits 1 with a valid result for most failures, so that goes first.
	if turn.result == nil {
		return promptgen.Answer{}, p.noResult(exit)
	}
	return p.answer(call, &turn)
}
