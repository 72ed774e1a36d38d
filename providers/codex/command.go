package codex

import (
	"bytes"
	"context"
	"image"
	"slices"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/internal/schema"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/cli"
)

// mostPixels bounds the memory that decoding an image takes.
const mostPixels = 64 << 20

// A call is a request in the CLI's terms.
type call struct {
	req    promptgen.Request
	user   account
	meta   promptgen.Meta
	system string
	shape  schema.Shape
}

func (p *provider) newCall(req promptgen.Request) (call, error) {
	for position, img := range req.Images {
		// For an image that it cannot decode, the CLI sends a note and goes on.
		if !decodes(img) {
			return call{}, fault.Unsupported.Errorf("it cannot decode image %d", position+1)
		}
	}
	user, err := p.readAccount()
	c := call{req: req, user: user, meta: p.tool.Meta(req, p.model(req))}
	if req.ResponseSchema != nil {
		c.shape = schema.Strict(req.ResponseSchema)
	}
	c.system = cli.System(req) + c.shape.Instruction
	return c, err
}

func decodes(img promptgen.Image) bool {
	size, _, err := image.DecodeConfig(bytes.NewReader(img.Data))
	if err != nil || size.Width*size.Height > mostPixels {
		return false
	}
	_, _, err = image.Decode(bytes.NewReader(img.Data))
	return err == nil
}

// command writes the call's files, and returns the command that answers it.
func (p *provider) command(ctx context.Context, space *cli.Workspace, c call) (cli.Command, error) {
	isolation, err := p.isolate(ctx, space, c.user)
	if err != nil {
		return cli.Command{}, err
	}

	args := slices.Concat(
		[]string{"exec", "--json", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"},
		isolation.Args,
		[]string{"-c", "model_instructions_file=" + space.Write("system-prompt.txt", []byte(c.system))},
	)
	if c.meta.Model != "" {
		args = append(args, "--model", c.meta.Model)
	}
	if c.meta.Effort != "" {
		args = append(args, "-c", "model_reasoning_effort="+c.meta.Effort)
	}
	if c.shape.JSON != nil {
		args = append(args, "--output-schema", space.Write("schema.json", c.shape.JSON))
	}
	for _, name := range space.WriteImages(c.req.Images) {
		// As two arguments, it would take the "-" below for another image.
		args = append(args, "--image="+name)
	}
	return cli.Command{Args: append(args, "-"), Env: isolation.Env, Stdin: c.req.Prompt}, nil
}
