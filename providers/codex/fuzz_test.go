package codex

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/providers/internal/cli"
)

func FuzzOutput(f *testing.F) {
	f.Add(`{"type":"item.completed","item":{"type":"agent_message","text":"a"}}` + "\n" + `{"type":"turn.completed","usage":{"input_tokens":1}}`)
	f.Add("banner\n" + `{"type":"turn.failed","error":{"message":"usage limit, try again at 9:09 AM"}}`)
	f.Add(`{"type":"error","message":"{\"error\":{\"code\":\"insufficient_quota\"}}"}`)
	f.Add(`{"type":"error","message":"unexpected status 503"}` + "\nnull")
	tool, err := cli.New(cli.Program{Withholds: func(string) bool { return true }}, Config{})
	require.NoError(f, err)
	p := &provider{tool: tool}

	f.Fuzz(func(t *testing.T, stdout string) {
		var turn turn
		ended := slices.ContainsFunc(bytes.Split([]byte(stdout), []byte("\n")), turn.readLine)
		answer, err := p.answer(call{}, &turn)
		if err != nil {
			require.Zero(t, answer)
			require.Contains(t, []fault.Class{fault.Terminal, fault.Unavailable}, fault.Of(err).Class)
			return
		}
		require.True(t, ended)
		require.NotEmpty(t, strings.TrimSpace(answer.Text))
	})
}
