package claude

import (
	"regexp"
	"strings"

	"github.com/turnout-go/turnout/promptgen"
)

// ownModel matches full names and aliases, either with a suffix such as "[1m]".
var ownModel = regexp.MustCompile(`^(claude-[\w.@:-]+|opus|sonnet|haiku|fable)(\[\w+\])?$`)

var modelAlias = regexp.MustCompile(`opus|sonnet|haiku|fable`)

func (p *provider) model(req promptgen.Request) string {
	return p.tool.Model(req.Model, nativeModel)
}

func nativeModel(id string) string {
	id = strings.ToLower(id)
	if name, ok := strings.CutPrefix(id, "anthropic/"); ok {
		id = strings.ReplaceAll(name, ".", "-")
	}
	if !ownModel.MatchString(id) {
		return ""
	}
	return id
}
