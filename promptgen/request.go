package promptgen

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/turnout-go/turnout/fault"
	"github.com/turnout-go/turnout/internal/schema"
	"github.com/turnout-go/turnout/internal/text"
)

// MaxTextSize is the most bytes in a prompt, and in a system prompt.
const MaxTextSize = 16 << 20

const (
	maxModelSize   = 256
	maxTemperature = 2
	maxMaxTokens   = 1_000_000_000 // so that an estimate cannot overflow
	bytesPerToken  = 4
)

// Request is a prompt and how to answer it. Only Prompt is required.
type Request struct {
	Prompt string `json:"prompt"`
	// System replaces the provider's system prompt.
	System string `json:"system,omitempty"`
	// Model is a model id, such as "anthropic/claude-opus-5.5". A provider that
	// has no such model uses its own default.
	Model string `json:"model,omitempty"`
	// Temperature is from 0 to 2. Nil leaves it to the provider.
	Temperature *float64 `json:"temperature,omitempty"`
	// MaxTokens caps the answer's length. 0 leaves it to the provider.
	MaxTokens int     `json:"maxTokens,omitempty"`
	Images    []Image `json:"images,omitempty"`
	// ResponseSchema is a JSON Schema. With one, the answer's text is JSON that
	// fits it, or the call fails.
	ResponseSchema json.RawMessage `json:"responseSchema,omitempty"`
	Reasoning      Reasoning       `json:"reasoning,omitempty"`

	compiled *schema.Schema
	stream   *stream
	emitter  *emitter
}

// Reasoning is how hard the model thinks. Empty leaves it to the provider.
type Reasoning string

// The levels of reasoning.
const (
	ReasoningOff    Reasoning = "off"
	ReasoningLow    Reasoning = "low"
	ReasoningMedium Reasoning = "medium"
	ReasoningHigh   Reasoning = "high"
)

// RoughTokens guesses how many tokens the call will use, for an estimate.
func (r Request) RoughTokens() int {
	size := len(r.Prompt) + len(r.System) + len(r.ResponseSchema)
	return (size+bytesPerToken-1)/bytesPerToken + len(r.Images)*tokensPerImage + r.MaxTokens
}

func (r Request) prepare() (Request, error) {
	r.Reasoning = Reasoning(strings.ToLower(string(r.Reasoning)))
	err := r.check()
	if err == nil {
		r.Images, err = loadImages(r.Images)
	}
	if err == nil {
		err = r.compileSchema()
	}
	if err != nil {
		return Request{}, fault.Invalid.Errorf("%w", err)
	}
	return r, nil
}

func (r Request) check() error {
	if strings.TrimSpace(r.Prompt) == "" {
		return errors.New("the prompt is empty")
	}
	if err := checkText(r.Prompt); err != nil {
		return fmt.Errorf("the prompt is %w", err)
	}
	if err := checkText(r.System); err != nil {
		return fmt.Errorf("the system prompt is %w", err)
	}
	if len(r.Model) > maxModelSize || strings.ContainsFunc(r.Model, unicode.IsControl) {
		return fmt.Errorf("a model id is one line of at most %d bytes", maxModelSize)
	}
	if t := r.Temperature; t != nil && !(*t >= 0 && *t <= maxTemperature) {
		return fmt.Errorf("temperature %v is not from 0 to %d", *t, maxTemperature)
	}
	if r.MaxTokens < 0 || r.MaxTokens > maxMaxTokens {
		return fmt.Errorf("maxTokens %d is not from 0 to %d", r.MaxTokens, maxMaxTokens)
	}
	switch r.Reasoning {
	case "", ReasoningOff, ReasoningLow, ReasoningMedium, ReasoningHigh:
		return nil
	default:
		return fmt.Errorf("reasoning %q is not off, low, medium or high", r.Reasoning)
	}
}

func checkText(s string) error {
	if len(s) > MaxTextSize {
		return text.TooLarge(MaxTextSize)
	}
	if !utf8.ValidString(s) {
		return text.ErrNotText
	}
	return nil
}

func (r *Request) compileSchema() (err error) {
	r.compiled = nil
	// A JSON null decodes into a RawMessage as it stands.
	if len(r.ResponseSchema) == 0 || string(r.ResponseSchema) == "null" {
		r.ResponseSchema = nil
		return nil
	}
	if r.compiled, err = schema.Compile(r.ResponseSchema); err != nil {
		return fmt.Errorf("response schema: %w", err)
	}
	r.ResponseSchema = r.compiled.JSON()
	return nil
}

func (r Request) finish(answer Answer) (Answer, error) {
	if r.compiled != nil {
		if err := r.compiled.Validate(answer.Text); err != nil {
			return Answer{}, fault.Terminal.Errorf("the answer does not fit the response schema: %w", err)
		}
	}
	return answer.withDefaults(), nil
}
