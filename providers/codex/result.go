package codex

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/turnout-go/turnout/promptgen"
	"github.com/turnout-go/turnout/providers/internal/cli"
)

// An event is a line of "codex exec --json".
type event struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
	Item struct {
		Type string `json:"type"`
		Text string `json:"text"`
	} `json:"item"`
	Usage struct {
		Input      int `json:"input_tokens"`
		Output     int `json:"output_tokens"`
		CacheRead  int `json:"cached_input_tokens"`
		CacheWrite int `json:"cache_write_input_tokens"`
	} `json:"usage"`
}

// A turn gathers the CLI's events about one prompt.
type turn struct {
	text  string
	usage promptgen.Usage
	// lastError counts only if the turn does not complete: the CLI reports each
	// reconnection as an error too.
	lastError        string
	ended, completed bool
}

// readLine reports whether the turn has ended.
func (t *turn) readLine(line []byte) bool {
	var e event
	if json.Unmarshal(line, &e) != nil {
		return false // such as a wrapper's banner
	}
	switch e.Type {
	case "item.completed":
		// Any message before the last is the model's commentary.
		if e.Item.Type == "agent_message" {
			t.text = e.Item.Text
		}
	case "error":
		t.lastError = e.Message
	case "turn.failed":
		t.lastError, t.ended = cmp.Or(e.Error.Message, t.lastError, "the turn failed"), true
	case "turn.completed":
		t.ended, t.completed = true, true
		t.usage = promptgen.Usage{
			PromptTokens:     e.Usage.Input,
			CompletionTokens: e.Usage.Output,
			CachedTokens:     e.Usage.CacheRead,
			CacheWriteTokens: e.Usage.CacheWrite,
		}
	}
	return t.ended
}

func (p *provider) answer(c call, t *turn) (promptgen.Answer, error) {
	if !t.completed {
		return promptgen.Answer{}, p.failure(c.user.redact(t.lastError))
	}
	if strings.TrimSpace(t.text) == "" {
		return promptgen.Answer{}, cli.EmptyAnswer()
	}
	answer := promptgen.Answer{Text: c.shape.Restore(t.text), CostUnknown: c.user.metered(), Usage: t.usage, Meta: c.meta}
	answer.Meta.Model = cmp.Or(c.meta.Model, c.user.config.text("model"))
	answer.Meta.Usage = promptgen.BackendUsage{InputTokens: t.usage.PromptTokens, OutputTokens: t.usage.CompletionTokens}
	return answer, nil
}
