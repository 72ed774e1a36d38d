package wire

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/turnout-go/turnout/promptgen"
)

// portableID matches the ids of tool calls that both vendors take.
var portableID = regexp.MustCompile(`^[\w-]{1,40}$`)

// CallID returns the id to send for a tool call, which another host may have
// made. A length other than 0 is for a host that takes only so many letters and digits.
func CallID(id string, length int) string {
	fits := length == 0 || len(id) == length && !bytes.ContainsAny([]byte(id), "_-")
	if fits && portableID.MatchString(id) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	if length == 0 {
		return "call_" + hex.EncodeToString(sum[:12])
	}
	return hex.EncodeToString(sum[:])[:length]
}

// Call adds a tool call, whose id a host may have left out or used twice.
func (r *Reply) Call(id, name string, arguments []byte) {
	if id == "" || slices.ContainsFunc(r.ToolCalls, func(call promptgen.ToolCall) bool { return call.ID == id }) {
		id = "call_" + rand.Text()
	}
	r.ToolCalls = append(r.ToolCalls, promptgen.ToolCall{ID: id, Name: name, Input: asInput(arguments)})
}

// asInput makes JSON of whatever a model wrote as a tool's arguments.
func asInput(arguments []byte) json.RawMessage {
	switch written := bytes.TrimSpace(arguments); {
	case len(written) == 0, string(written) == "null":
		return json.RawMessage("{}")
	case !json.Valid(arguments):
		return Written(new(string(arguments)))
	default:
		return arguments
	}
}

// Finish sets why the model stopped. Hosts disagree on that for a tool call.
func (r *Reply) Finish(atTokenLimit bool) error {
	switch {
	case atTokenLimit:
		// The last may be cut anywhere, and must not be run.
		r.FinishReason, r.ToolCalls = promptgen.FinishLength, nil
	case slices.ContainsFunc(r.ToolCalls, func(call promptgen.ToolCall) bool { return call.Name == "" }):
		return Malformed("a tool call has no name")
	case len(r.ToolCalls) > 0:
		r.FinishReason = promptgen.FinishToolCalls
	default:
		r.FinishReason = promptgen.FinishStop
	}
	return nil
}

// Arguments returns the input of an earlier tool call as an object, which is all
// that hosts take, even if the model wrote something else.
func Arguments(call promptgen.ToolCall) json.RawMessage {
	if !bytes.HasPrefix(bytes.TrimSpace(call.Input), []byte("{")) {
		return json.RawMessage("{}")
	}
	return call.Input
}

// ResultText returns a tool's result for a format that cannot mark an error.
func ResultText(result promptgen.ToolResult) string {
	if result.IsError {
		return "Error: " + result.Text
	}
	return result.Text
}

// DataURL returns an image as OpenAI's formats take it.
func DataURL(image promptgen.Image) string {
	return "data:" + image.MediaType() + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}
