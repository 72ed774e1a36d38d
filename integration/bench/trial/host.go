package trial

import (
	"errors"
	"io"
	"net/http"
	"strings"
)

// Host is an [http.RoundTripper] with one reply, which it has ready.
type Host struct {
	// Answer is the text in the reply.
	Answer            string
	ContentType, Body string

	promptSize int
}

// NewHost returns a host that answers a prompt.
func NewHost(format Format, prompt Prompt) *Host {
	words := strings.SplitAfter("The next train leaves at four minutes past ten. ", " ")
	words = words[:len(words)-1]
	if !prompt.Stream {
		answer := strings.Join(words, "")
		return &Host{answer, "application/json", replies[format].whole(answer), prompt.size()}
	}
	chunks := make([]string, streamChunks)
	for i := range chunks {
		chunks[i] = words[i%len(words)]
	}
	return &Host{strings.Join(chunks, ""), "text/event-stream", replies[format].stream(chunks), prompt.size()}
}

// RoundTrip reads the request to its end, as a connection would.
func (h *Host) RoundTrip(request *http.Request) (*http.Response, error) {
	defer request.Body.Close()
	size, err := io.Copy(io.Discard, request.Body)
	if err != nil {
		return nil, err
	}
	if int(size) < h.promptSize {
		return nil, errors.New("the request is smaller than its prompt")
	}
	return &http.Response{
		StatusCode:    http.StatusOK,
		Header:        http.Header{"Content-Type": {h.ContentType}},
		Body:          io.NopCloser(strings.NewReader(h.Body)),
		ContentLength: -1,
		Request:       request,
	}, nil
}
