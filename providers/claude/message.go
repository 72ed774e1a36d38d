package claude

import (
	"bytes"
	"encoding/json"

	"github.com/turnout-go/turnout/providers/internal/cli"
)

// A message is one of the CLI's JSON messages. Each type fills other fields.
type message struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	UUID    string `json:"uuid"`
	// Prompt is the uuid of the user message that this one answers, if it says.
	Prompt string `json:"user_message_uuid"`

	// system/init
	Model        string `json:"model"`
	APIKeySource string `json:"apiKeySource"`
	Version      string `json:"claude_code_version"`

	// stream_event
	Event struct {
		Type  string `json:"type"`
		Delta struct {
			Text string `json:"text"`
		} `json:"delta"`
	} `json:"event"`

	// control_response
	Response struct {
		Subtype  string `json:"subtype"`
		ID       string `json:"request_id"`
		Response struct {
			Model string `json:"model"`
		} `json:"response"`
	} `json:"response"`

	// assistant and user
	Message struct {
		Model   string `json:"model"`
		Content []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
	} `json:"message"`
	IsSynthetic    bool     `json:"isSynthetic"`
	Supersedes     []string `json:"supersedes"`
	Error          string   `json:"error"`
	APIErrorParams struct {
		RateLimit *rateLimit `json:"rate_limit_info"`
	} `json:"api_error_params"`

	// rate_limit_event
	RateLimit *rateLimit `json:"rate_limit_info"`

	result
}

type result struct {
	IsError          bool            `json:"is_error"`
	Result           string          `json:"result"`
	Errors           []string        `json:"errors"`
	StructuredOutput json.RawMessage `json:"structured_output"`
	StopReason       string          `json:"stop_reason"`
	APIError         string          `json:"api_error"`
	APIErrorType     string          `json:"api_error_type"`
	APIErrorStatus   int             `json:"api_error_status"`
	TotalCostUSD     float64         `json:"total_cost_usd"`
	Usage            struct {
		Input      int `json:"input_tokens"`
		Output     int `json:"output_tokens"`
		CacheRead  int `json:"cache_read_input_tokens"`
		CacheWrite int `json:"cache_creation_input_tokens"`
	} `json:"usage"`
	ModelUsage map[string]struct {
		Provider string `json:"provider"`
	} `json:"modelUsage"`
}

func (m message) answers(sent userMessage) bool { return m.Prompt == "" || m.Prompt == sent.UUID }

// decodeLine returns the messages on a line of output: one, an array of them,
// or none.
func decodeLine(line []byte) []message {
	messages := make([]message, 1)
	isArray := bytes.HasPrefix(bytes.TrimSpace(line), []byte("["))
	if isArray && cli.Decode(line, &messages) || !isArray && cli.Decode(line, &messages[0]) {
		return messages
	}
	return nil
}
