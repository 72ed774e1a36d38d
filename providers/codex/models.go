package codex

import (
	"regexp"
	"strings"

	"github.com/turnout-go/turnout/promptgen"
)

var ownModel = regexp.MustCompile(`^(?:openai/(\w[\w.:-]*)|((?:gpt-|codex-|o\d)[\w.:-]*))$`)

func (p *provider) model(req promptgen.Request) string {
	return p.tool.Model(req.Model, nativeModel)
}

func nativeModel(id string) string {
	match := ownModel.FindStringSubmatch(strings.ToLower(id))
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}
