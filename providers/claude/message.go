package claude

import (
	"bytes"
	"encoding/json"
	"errors"
)

// A message is one of the CLI's JSON messages. Each type fills other fields.
type message struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	UUID    string `json:"uuid"`

	// system/init
	Model        string `json:"model"`
	APIKeySource string `json:"apiKeySource"`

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

type rateLimit struct {
	Status   string `json:"status"`
	Type     string `json:"rateLimitType"`
	ResetsAt int64  `json:"resetsAt"`
}

// decodeLine returns the messages on a line of output: one, an array of them,
// or none if the line is not JSON, such as a wrapper's banner.
func decodeLine(line []byte) []message {
	messages := make([]message, 1)
	var err error
	if bytes.HasPrefix(bytes.TrimSpace(line), []byte("[")) {
		err = json.Unmarshal(line, &messages)
	} else {
		err = json.Unmarshal(line, &messages[0])
	}
	// Message types that we do not read use some of these names for other
	// things. The decoder skips such a field and fills the rest.
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return nil
	}
	return messages
}
