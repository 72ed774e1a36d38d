//go:build unix

package clitest

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/turnout-go/turnout/promptgen"
)

// Images returns a PNG as data, and a JPEG as a path with no extension. It also
// returns their content.
func Images(t *testing.T) (images []promptgen.Image, pngData, jpegData string) {
	t.Helper()
	picture := image.NewGray(image.Rect(0, 0, 4, 4))
	var first, second bytes.Buffer
	require.NoError(t, png.Encode(&first, picture))
	require.NoError(t, jpeg.Encode(&second, picture, nil))
	path := filepath.Join(t.TempDir(), "frame")
	require.NoError(t, os.WriteFile(path, second.Bytes(), 0o600))
	return []promptgen.Image{{Data: first.Bytes()}, {Path: path}}, first.String(), second.String()
}
