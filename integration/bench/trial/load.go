package trial

import "strings"

// Load is a kind of call.
type Load string

// The loads.
const (
	Small        Load = "Small"
	Conversation Load = "100 KB"
	Stream       Load = "Stream"
)

const (
	conversationSize     = 100_000
	conversationMessages = 40
	streamChunks         = 500
)

// Prompt is a request in plain Go values.
type Prompt struct {
	System   string
	Messages []Message
	Stream   bool
}

// Message is the user's, unless it is the assistant's.
type Message struct {
	Assistant bool
	Text      string
}

// Prompt returns the load's request.
func (l Load) Prompt() Prompt {
	prompt := Prompt{System: "You answer questions on Swiss railways.", Stream: l == Stream}
	if l != Conversation {
		prompt.Messages = []Message{{Text: "When does the next train leave for Zug?"}}
		return prompt
	}
	const line = "The \"InterRegio\" leaves Zürich from platform 7, and it is on time on most days of the week.\n"
	text := strings.Repeat(line, conversationSize/conversationMessages/len(line)+1)
	for i := range conversationMessages {
		// The user has the first and the last word.
		prompt.Messages = append(prompt.Messages, Message{Assistant: i > 0 && i%2 == 0, Text: text})
	}
	return prompt
}

func (p Prompt) size() int {
	size := len(p.System)
	for _, message := range p.Messages {
		size += len(message.Text)
	}
	return size
}
