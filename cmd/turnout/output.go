package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
)

var (
	good  = lipgloss.NewStyle().Foreground(lipgloss.Green)
	bad   = lipgloss.NewStyle().Foreground(lipgloss.Red)
	faint = lipgloss.NewStyle().Faint(true)
	bold  = lipgloss.NewStyle().Bold(true)
)

// styled passes colours on only to a terminal.
func styled(w io.Writer) io.Writer { return colorprofile.NewWriter(w, os.Environ()) }

// notef writes a line that is no part of the result.
func (c *cli) notef(format string, args ...any) {
	fmt.Fprintln(styled(c.stderr), faint.Render(fmt.Sprintf(format, args...)))
}

func printJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
