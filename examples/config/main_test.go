package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/fault"
)

func TestConfigAloneChoosesTheProviders(t *testing.T) {
	tests := []struct {
		name, file, defaultProvider, want string
		wantErr                           error
	}{
		{name: "one instance", file: "offline.yaml", want: "chain: [echo]\necho says: ok\n"},
		{name: "a chain", file: "two-accounts.yaml", want: "chain: [work claude codex]\n", wantErr: fault.Missing},
		{name: "the environment", file: "two-accounts.yaml", defaultProvider: "codex", want: "chain: [codex claude]\n", wantErr: fault.Missing},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("PATH", t.TempDir())
			t.Setenv("HOME", t.TempDir())
			t.Setenv("TURNOUT_PROMPTGEN__DEFAULTPROVIDER", test.defaultProvider)
			var out strings.Builder

			err := run(t.Context(), test.file, &out)

			require.ErrorIs(t, err, test.wantErr)
			assert.Equal(t, test.want, out.String())
		})
	}
}
