//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	pagePath  = "../../docs/performance.md"
	chartPath = "../../docs/performance.svg"
)

// publish prints a suite's tables and, unless it has failed, puts them on the
// page. The chart is drawn from the page, so the two agree whichever suites ran.
func publish(t *testing.T, tables ...table) {
	suite := strings.ToLower(strings.TrimPrefix(t.Name(), "Test"))
	var figures strings.Builder
	for _, table := range tables {
		fmt.Fprintf(&figures, "\n%s", table)
	}
	fmt.Fprintf(&figures, "\n`make bench SUITE=%s` on %s.\n\n", suite, machine())
	fmt.Print(figures.String())
	if t.Failed() {
		return
	}

	old, err := os.ReadFile(pagePath)
	require.NoError(t, err)
	before, _, after := cutSection(t, string(old), suite)
	page := before + figures.String() + after
	require.NoError(t, os.WriteFile(pagePath, []byte(page), 0o644))
	require.NoError(t, os.WriteFile(chartPath, drawChart(t, page), 0o644))
}

// cutSection parts a page just inside a suite's markers.
func cutSection(t *testing.T, page, suite string) (before, section, after string) {
	opening, closing := "<!-- "+suite+" -->\n", "<!-- /"+suite+" -->"
	before, rest, _ := strings.Cut(page, opening)
	section, after, found := strings.Cut(rest, closing)
	require.True(t, found, "%s needs the lines %q and %q", pagePath, opening, closing)
	return before + opening, section, closing + after
}

func machine() string {
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo")
	if name := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); name != nil {
		processor = string(name[1])
	}
	return fmt.Sprintf("%d cores of %s, Linux, %s", runtime.NumCPU(), processor, runtime.Version())
}
