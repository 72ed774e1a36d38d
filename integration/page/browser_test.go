package page

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patience = time.Minute

var screenshots = flag.String("screenshots", "", "a folder to save screenshots in")

type browser struct {
	t   *testing.T
	ctx context.Context
}

func open(t *testing.T, url string) browser {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	require.NoError(t, err, "install chromium, or name it in CHROMIUM")
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
	})
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	b := browser{t, ctx}
	b.do(chromedp.Navigate(url))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b browser, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	require.NoError(b.t, err)
	return value
}

// shows waits until an element's text has all of the pieces.
func (b browser) shows(selector string, pieces ...string) {
	b.t.Helper()
	require.EventuallyWithT(b.t, func(c *assert.CollectT) {
		text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).textContent", selector)))
		require.NoError(c, err)
		for _, piece := range pieces {
			assert.Contains(c, text, piece)
		}
	}, patience, 50*time.Millisecond)
}

func (b browser) ask(model, prompt string) {
	b.t.Helper()
	evaluate[string](b, fmt.Sprintf(`document.querySelector("#model").value = %q; document.querySelector("#prompt").value = %q`, model, prompt))
	b.do(chromedp.Click(chromedp.CSS("#send")))
}

func (b browser) becomes(width int64, scheme string) {
	b.t.Helper()
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media)
	require.NoError(b.t, err)
	b.do(chromedp.EmulateViewport(width, 600, chromedp.EmulateScale(1.5)))
	require.Eventually(b.t, func() bool {
		return evaluate[bool](b, `document.querySelector("svg").viewBox.baseVal.width === document.querySelector("#latency").clientWidth`)
	}, patience, 50*time.Millisecond, "the chart is drawn again")
}

func (b browser) save(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	require.NoError(b.t, err)
	require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), image, 0o600))
}
