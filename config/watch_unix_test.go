//go:build unix

package config_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWatchSeesKubernetesSwapItsLink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		at := func(name string) string { return filepath.Join(dir, name) }
		require.NoError(t, os.Mkdir(at("..1"), 0o700))
		require.NoError(t, os.Symlink("..1", at("..data")))
		require.NoError(t, os.Symlink("..data/turnout.yaml", at("turnout.yaml")))
		w := watchFile(t, at("turnout.yaml"))

		require.NoError(t, os.Mkdir(at("..2"), 0o700))
		w.write(at("..2/turnout.yaml"), "first: new\n")
		require.NoError(t, os.Symlink("..2", at("..data_tmp")))
		require.NoError(t, os.Rename(at("..data_tmp"), at("..data")))
		require.NoError(t, os.RemoveAll(at("..1")))

		assert.Equal(t, "new", w.after(2))
	})
}
