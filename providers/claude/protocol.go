package claude

import (
	"github.com/google/uuid"

	"github.com/turnout-go/turnout/promptgen"
)

// What a warm process reads on stdin.

type controlRequest struct {
	Type    string  `json:"type"`
	ID      string  `json:"request_id"`
	Request control `json:"request"`
}

type control struct {
	Subtype string `json:"subtype"`
	// initialize
	Snapshot *bool `json:"systemPromptSnapshot,omitempty"`
	// set_model
	Model        string `json:"model,omitempty"`
	SystemPrompt string `json:"system_prompt,omitempty"`
	// apply_flag_settings
	Settings *flagSettings `json:"settings,omitempty"`
}

// flagSettings go back to their defaults with a null.
type flagSettings struct {
	Model  *string `json:"model"`
	Effort *string `json:"effortLevel"`
}

type userMessage struct {
	Type    string `json:"type"`
	UUID    string `json:"uuid"`
	Message struct {
		Role    string  `json:"role"`
		Content []block `json:"content"`
	} `json:"message"`
	Parent *string `json:"parent_tool_use_id"`
	// Verbatim keeps the CLI from reading commands and file names in the text.
	Verbatim bool `json:"client_composed,omitempty"`
}

type block struct {
	Type   string      `json:"type"`
	Text   string      `json:"text,omitempty"`
	Source imageSource `json:"source,omitzero"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func newControl(request control) controlRequest {
	return controlRequest{Type: "control_request", ID: uuid.NewString(), Request: request}
}

func newUserMessage(text string, images []promptgen.Image) userMessage {
	m := userMessage{Type: "user", UUID: uuid.NewString()}
	m.Message.Role = "user"
	for _, image := range images {
		source := imageSource{Type: "base64", MediaType: image.MediaType(), Data: image.Data}
		m.Message.Content = append(m.Message.Content, block{Type: "image", Source: source})
	}
	m.Message.Content = append(m.Message.Content, block{Type: "text", Text: text})
	return m
}
