package claude

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/turnout-go/turnout/internal/schema"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/cli"
)

// longestSchema keeps --json-schema below what Windows allows a command line.
const longestSchema = 24 << 10

// A call is a request in the CLI's terms.
type call struct {
	req    promptgen.Request
	meta   promptgen.Meta
	system string
	shape  schema.Shape
}

func (p *provider) newCall(req promptgen.Request) call {
	c := call{req: req, meta: p.tool.Meta(req, p.model(req))}
	if req.ResponseSchema != nil {
		c.shape = schema.ToolInput(req.ResponseSchema)
	}
	if len(c.shape.JSON) > longestSchema {
		c.shape = schema.InWords(req.ResponseSchema)
	}
	c.system = cmp.Or(req.System, cli.DefaultSystem) + c.shape.Instruction
	return c
}

// command writes the call's files, and returns the command that answers it.
// It never has --bare, with which the CLI cannot use the plan's login.
func (p *provider) command(space *cli.Workspace, c call) (cli.Command, error) {
	images := space.WriteImages(c.req.Images)
	settings, err := p.settings(len(images) > 0)
	if err != nil {
		return cli.Command{}, err
	}

	args := []string{
		"-p", "--output-format", "json", "--no-session-persistence",
		"--setting-sources", "user", "--strict-mcp-config", "--disable-slash-commands",
		// Without it, the result of a continued answer is only its last piece.
		"--verbose",
		// No CLAUDE.md, memory or hooks.
		"--safe-mode",
		"--settings", space.Write("settings.json", settings),
		// An argument would show in ps, and fail at 128 KiB.
		"--system-prompt-file", space.Write("system-prompt.txt", []byte(c.system)),
	}
	if len(images) > 0 {
		args = append(args, "--restricted", "--tools", "Read", "--allowedTools", "Read", "--permission-prompts", "none")
	} else {
		args = append(args, "--tools", "")
	}
	if c.meta.Model != "" {
		args = append(args, "--model", c.meta.Model)
	}
	if c.meta.Effort != "" {
		args = append(args, "--effort", c.meta.Effort)
	}
	if c.shape.JSON != nil {
		args = append(args, "--json-schema", string(c.shape.JSON))
	}
	return cli.Command{Args: args, Env: p.guards(), Stdin: promptText(c.req.Prompt, space.Dir, images)}, nil
}

func promptText(prompt, dir string, images []string) string {
	var stdin strings.Builder
	// The CLI takes a leading slash for a command of its own, and answers it itself.
	if strings.HasPrefix(prompt, "/") {
		stdin.WriteByte(' ')
	}
	stdin.WriteString(prompt)
	if len(images) > 0 {
		stdin.WriteString("\n\nThese images belong to the request. Read each with the Read tool before you answer:")
	}
	for _, name := range images {
		stdin.WriteString("\n" + filepath.Join(dir, name))
	}
	return stdin.String()
}
