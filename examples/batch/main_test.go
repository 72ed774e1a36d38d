package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheSecondRunMakesNoCall(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS(".")))
	require.NoError(t, os.RemoveAll(filepath.Join(folder, ".turnout")))

	for _, summary := range []string{"3 done, with 3 calls", "3 done, with 0 calls"} {
		var out strings.Builder
		require.NoError(t, run(t.Context(), filepath.Join(folder, "reviews.yaml"), &out))

		assert.Contains(t, out.String(), summary)
		assert.Regexp(t, `"id":"report".*Fast, and quiet\..*It broke in a week\.`, out.String())
	}
}

func TestTheDocsShowThisFile(t *testing.T) {
	docs, err := os.ReadFile("../../docs/batch.md")
	require.NoError(t, err)
	file, err := os.ReadFile("reviews.yaml")
	require.NoError(t, err)

	assert.Contains(t, string(docs), string(file))
}
