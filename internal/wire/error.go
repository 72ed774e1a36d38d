package wire

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Error is a failure that a host reported: in an error reply, in place of an
// answer, or in the middle of a stream.
type Error struct {
	Type    string
	Code    string
	Message string
	// Status is the HTTP status that the error itself names, if any.
	Status int
}

func (e *Error) Error() string { return cmp.Or(e.Message, e.Code, e.Type, "no reason given") }

// UnmarshalJSONFrom takes the forms that hosts give an error: a text, an object,
// or an object inside another.
func (e *Error) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		return json.UnmarshalDecode(decoder, (*looseText)(&e.Message))
	}
	var fields struct {
		Type    looseText `json:"type"`
		Code    looseText `json:"code"`
		Message looseText `json:"message"`
		Detail  looseText `json:"detail"`
		Inner   *Error    `json:"error"`
	}
	if err := json.UnmarshalDecode(decoder, &fields); err != nil {
		return err
	}
	inner := cmp.Or(fields.Inner, &Error{})
	e.Type = cmp.Or(inner.Type, string(fields.Type))
	e.Code = cmp.Or(inner.Code, string(fields.Code))
	e.Message = cmp.Or(inner.Message, string(fields.Message), string(fields.Detail))
	if status, _ := strconv.Atoi(e.Code); status >= 400 && status < 600 {
		e.Status = status
	}
	return nil
}

// ParseError reads the body of an error reply. One that is not JSON, such as a
// proxy's page, gives an error with no message.
func ParseError(body []byte) *Error {
	// Gemini puts its error in a list.
	list := make([]Error, 1)
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		_ = Unmarshal(body, &list)
	} else {
		_ = Unmarshal(body, &list[0])
	}
	if len(list) == 0 {
		return &Error{}
	}
	return &list[0]
}

// looseText is a text, or else the JSON of any other value but null.
type looseText string

func (t *looseText) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if kind := decoder.PeekKind(); kind == '"' || kind == 'n' {
		return json.UnmarshalDecode(decoder, (*string)(t))
	}
	value, err := decoder.ReadValue()
	*t = looseText(value)
	return err
}
