//go:build linux

package valkey_test

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/fx"
	"go.uber.org/goleak"

	"github.com/turnout-go/turnout"
	"github.com/turnout-go/turnout/config"
	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/limits/valkey"
	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/openai"
)

const configVariable = "REPLICA_CONFIG"

func TestMain(m *testing.M) {
	if path := os.Getenv(configVariable); path != "" {
		serve(path)
		return
	}
	goleak.VerifyTestMain(m)
}

// serve is a replica's main. It makes a call for each line, and prints how each ends.
func serve(path string) {
	ctx, logger := context.Background(), slog.New(slog.NewTextHandler(os.Stderr, nil))
	app, err := turnout.Start(ctx, config.File(path), openai.Module, valkey.Module, fx.Supply(logger))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ready")
	for prompts := bufio.NewScanner(os.Stdin); prompts.Scan(); {
		request := promptgen.Request{Prompt: prompts.Text(), MaxTokens: maxTokens}
		go func() {
			outcome := "ok"
			if _, err := app.PromptGen.Generate(ctx, request); err != nil {
				outcome = cmp.Or(string(fault.Of(err).Reason), string(fault.Of(err).Class))
			}
			fmt.Println(outcome)
		}()
	}
}

// A replica is another process that runs an app.
type replica struct {
	t       *testing.T
	process *exec.Cmd
	prompts io.Writer
	output  *os.File
	lines   *bufio.Scanner
	logPath string
}

// A fleet is the replicas of one service.
type fleet []*replica

// outcomes counts calls by how they ended.
type outcomes map[string]int

func startFleet(t *testing.T, size int, store string, b *backend, limits string) fleet {
	path := filepath.Join(t.TempDir(), "turnout.yaml")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `
providers:
  mock: {type: openai, baseUrl: %q, model: m, prices: {m: {input: 0, output: 1000000}}}
promptGen: {retries: 0}
limits: {store: "redis://%s", %s}
`, b.url, store, limits), 0o600))

	var f fleet
	for range size {
		f = append(f, startReplica(t, path))
	}
	for _, r := range f {
		require.Equal(t, "ready", r.next())
	}
	return f
}

func startReplica(t *testing.T, configPath string) *replica {
	self, err := os.Executable()
	require.NoError(t, err)
	r := &replica{t: t, process: command(self), logPath: filepath.Join(t.TempDir(), "log")}
	r.process.Env = []string{configVariable + "=" + configPath, "HOME=" + t.TempDir()}

	logFile, err := os.Create(r.logPath)
	require.NoError(t, err)
	defer logFile.Close()
	output, childOutput, err := os.Pipe()
	require.NoError(t, err)
	defer childOutput.Close()
	r.process.Stdout, r.process.Stderr = childOutput, logFile
	r.output, r.lines = output, bufio.NewScanner(output)
	r.prompts, err = r.process.StdinPipe()
	require.NoError(t, err)

	require.NoError(t, r.process.Start())
	t.Cleanup(func() {
		kill(r.process)
		output.Close()
		require.NotContains(t, r.log(), "DATA RACE")
	})
	return r
}

func (r *replica) log() string {
	text, _ := os.ReadFile(r.logPath)
	return string(text)
}

func (r *replica) next() string {
	require.NoError(r.t, r.output.SetReadDeadline(time.Now().Add(patience)))
	if !r.lines.Scan() {
		r.t.Fatalf("the replica is silent: %v\n%s", r.lines.Err(), r.log())
	}
	return r.lines.Text()
}

// begin starts calls on each replica, all at once.
func (f fleet) begin(each int, prompt string) {
	for _, r := range f {
		_, err := io.WriteString(r.prompts, strings.Repeat(prompt+"\n", each))
		require.NoError(r.t, err)
	}
}

func (f fleet) await(each int) outcomes {
	ended := outcomes{}
	for _, r := range f {
		for range each {
			ended[r.next()]++
		}
	}
	return ended
}

func (f fleet) call(each int) outcomes {
	f.begin(each, "hi")
	return f.await(each)
}
