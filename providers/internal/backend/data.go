package backend

import (
	"cmp"
	"strings"

	"github.com/turnout-go/turnout/config"
)

var claudeAliases = map[string]string{
	"opus":   "claude-opus-5-5",
	"sonnet": "claude-sonnet-5-5",
	"haiku":  "claude-haiku-5-5",
	"fable":  "claude-fable-5-2",
}

// FullModel returns the id that a name of the claude CLI stands for, such as
// "opus[1m]". Any other name stays as it is.
func FullModel(name string) string {
	name, _, _ = strings.Cut(name, "[")
	return cmp.Or(claudeAliases[strings.ToLower(name)], name)
}

// Data decodes an embedded file, which a test has shown to be valid.
func Data[T any](file string) T {
	var data T
	if err := config.DecodeYAML(file, &data); err != nil {
		panic(err)
	}
	return data
}
