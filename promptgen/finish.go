package promptgen

import (
	"strings"

	"github.com/turnout-go/turnout/fault"
)

// finish rejects, for every provider, what is no answer to the request.
func (r Request) finish(answer Answer) (Answer, error) {
	hasCalls := len(answer.ToolCalls) > 0
	blank := strings.TrimSpace(answer.Text) == ""
	answer = answer.withDefaults()
	switch {
	case answer.FinishReason == FinishRefused:
		return Answer{}, fault.Terminal.Errorf("the model, or its host's filter, refused to answer")
	case answer.FinishReason == FinishLength && (blank || hasCalls):
		// The last call may be cut, and others may be missing.
		return Answer{}, cutShort()
	case answer.FinishReason == FinishStop && blank && !r.allowsSilence():
		return Answer{}, fault.Terminal.Errorf("the answer is empty")
	case r.compiled == nil, answer.FinishReason == FinishToolCalls && len(r.Tools) > 0:
		// The schema is for the answer that comes after the tools.
		return answer, nil
	}

	err := r.compiled.Validate(answer.Text)
	switch {
	case answer.FinishReason == FinishLength && err != nil:
		return Answer{}, cutShort()
	case err != nil:
		return Answer{}, fault.Terminal.Errorf("the answer does not fit the response schema: %w", err)
	default:
		return answer, nil
	}
}

func cutShort() error {
	return fault.Terminal.Errorf("the answer was cut at its token limit").WithFix("raise maxTokens")
}

// allowsSilence reports whether the model may be stopped at once, or have nothing
// to add to a tool's result.
func (r Request) allowsSilence() bool {
	return len(r.Stop) > 0 || r.Prompt == "" && len(r.Messages[len(r.Messages)-1].ToolResults) > 0
}
