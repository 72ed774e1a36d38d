package anthropic

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/turnout-go/turnout/providers/internal/backend"
)

func (dialect) Model(name string) string {
	name = backend.FullModel(name)
	if strings.HasPrefix(name, "claude-") {
		return strings.ReplaceAll(name, ".", "-")
	}
	return name
}

// traits are the ways in which models differ. The zero value is the newest's.
type traits struct {
	temperature bool
	forcedTools bool
	// thinkingBudget means that it takes a number of tokens, and no effort.
	thinkingBudget bool
}

func traitsOf(model string) traits {
	// Bedrock and routers put the vendor before it.
	_, name, isClaude := strings.Cut(model, "claude-")
	if !isClaude {
		return traits{temperature: true, forcedTools: true}
	}
	version := versionOf(name)
	return traits{
		temperature:    version <= 406,
		forcedTools:    version <= 500,
		thinkingBudget: version <= 405,
	}
}

// versionOf reads "opus-4-6", "opus-4.6" and "4-6-opus@20260101" as 406. A name
// with no version is taken for a new one.
func versionOf(name string) int {
	version, weight := 0, 100
	isSeparator := func(r rune) bool { return strings.ContainsRune("-.@", r) }
	for part := range strings.FieldsFuncSeq(name, isSeparator) {
		if len(part) > 2 {
			continue
		}
		if number, err := strconv.Atoi(part); err == nil {
			version, weight = version+number*weight, weight/100
		}
	}
	return cmp.Or(version, math.MaxInt)
}
