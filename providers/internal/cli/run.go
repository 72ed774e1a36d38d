package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/internal/proc"
)

// Run runs the CLI once in a workspace, under the instance's timeout. It gives
// read each line of stdout, until read reports that it has the last it needs.
func (t *Tool) Run(ctx context.Context, space *Workspace, command Command, read func(line []byte) (done bool)) (proc.Exit, error) {
	start, err := t.command(space, command)
	if err != nil {
		return proc.Exit{}, err
	}
	timed, cancel := context.WithTimeout(ctx, t.Config.Timeout)
	defer cancel()

	done := false
	exit, err := proc.Run(timed, start, command.Stdin, func(stdout io.Reader) error {
		lines := Lines(stdout)
		for !done && lines.Scan() {
			done = read(lines.Bytes())
		}
		return lines.Err()
	})
	switch {
	case err == nil || done:
		return exit, nil
	case ctx.Err() != nil:
		return exit, ctx.Err()
	case timed.Err() != nil:
		return exit, t.TimedOut()
	default:
		return exit, t.startFailure(err)
	}
}

// Lines reads a CLI's output, in which one line can hold a whole answer.
func Lines(stdout io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 64<<10), proc.MaxOutput)
	return lines
}

// TimedOut returns the error of a call that has used up the instance's timeout.
func (t *Tool) TimedOut() error {
	return fault.Timeout.Errorf("no answer in %s", t.Config.Timeout).WithFix(`try again, or raise the provider's "timeout"`)
}

func (t *Tool) command(space *Workspace, command Command) (proc.Command, error) {
	if space.err != nil {
		return proc.Command{}, space.err
	}
	path, err := t.Path()
	if err != nil {
		return proc.Command{}, err
	}
	if isBatchFile(path) && strings.ContainsAny(strings.Join(command.Args, ""), `"%!&<>^|`) {
		return proc.Command{}, fault.Unsupported.Errorf("cmd.exe would read part of this request as a command").
			WithFix(`set the provider's "bin" to the .exe`)
	}
	return proc.Command{Path: path, Args: command.Args, Env: t.environ(command.Env), Dir: space.Dir, Scratch: space.Dir}, nil
}

func isBatchFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".cmd" || extension == ".bat"
}

func (t *Tool) startFailure(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path != "" && strings.Contains(failed.Op, "exec") {
		return t.missing("cannot run %s: %w", failed.Path, failed.Err)
	}
	return err
}
