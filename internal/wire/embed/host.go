package embed

import (
	"encoding/binary"

	"github.com/turnout-go/turnout/embeddings"
	"github.com/turnout-go/turnout/internal/wire"
)

// Asked is a client's request.
type Asked struct {
	embeddings.Request
	// Packed asks for the vectors in base64.
	Packed  bool
	Ignored []string
}

// Read reads a client's request.
func Read(body []byte) (Asked, error) {
	var req struct {
		Model      string                `json:"model"`
		Input      wire.TextOr[[]string] `json:"input"`
		Dimensions int                   `json:"dimensions"`
		Encoding   string                `json:"encoding_format"`
		Others     wire.Others           `json:",embed"`
	}
	if err := wire.ReadRequest(body, &req); err != nil {
		return Asked{}, err
	}
	if req.Encoding != "" && req.Encoding != "float" && req.Encoding != "base64" {
		return Asked{}, wire.Unsupported("the encoding_format " + req.Encoding)
	}
	if req.Input.Text != "" {
		req.Input.More = []string{req.Input.Text}
	}
	var sorted wire.Asked
	err := sorted.Sort(req.Others, []string{"user"}, nil)
	request := embeddings.Request{Model: req.Model, Input: req.Input.More, Dimensions: req.Dimensions}
	return Asked{Request: request, Packed: req.Encoding == "base64", Ignored: sorted.Ignored}, err
}

// Write returns the body of a reply.
func Write(answer embeddings.Answer, packed bool) []byte {
	if !packed {
		return write(answer, func(numbers []float32) []float32 { return numbers })
	}
	return write(answer, func(numbers []float32) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, numbers) // Their size is fixed.
		return data
	})
}

func write[Vector []float32 | []byte](answer embeddings.Answer, form func([]float32) Vector) []byte {
	type item struct {
		Object    string `json:"object"`
		Index     int    `json:"index"`
		Embedding Vector `json:"embedding"`
	}
	told := struct {
		Object string `json:"object"`
		Model  string `json:"model"`
		Data   []item `json:"data"`
		Usage  usage  `json:"usage"`
	}{Object: "list", Model: answer.Model, Usage: usage{Prompt: answer.Tokens, Total: answer.Tokens}}
	for i, numbers := range answer.Vectors {
		told.Data = append(told.Data, item{Object: "embedding", Index: i, Embedding: form(numbers)})
	}
	return wire.Written(&told)
}
