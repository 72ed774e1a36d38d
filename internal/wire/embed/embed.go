// Package embed is OpenAI's embeddings API.
package embed

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/turnout-go/turnout/embeddings"
	"github.com/turnout-go/turnout/internal/wire"
)

type request struct {
	Model      string   `json:"model,omitempty"`
	Input      []string `json:"input"`
	Dimensions int      `json:"dimensions,omitempty"`
	Encoding   string   `json:"encoding_format,omitempty"`
}

type reply struct {
	Model string `json:"model"`
	Data  []struct {
		Index     int    `json:"index"`
		Embedding vector `json:"embedding"`
	} `json:"data"`
	Usage usage       `json:"usage"`
	Error *wire.Error `json:"error"`
}

type usage struct {
	Prompt int `json:"prompt_tokens"`
	Total  int `json:"total_tokens"`
}

// vector is a list of numbers, or the same packed in base64.
type vector []float32

func (v *vector) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '"' {
		return v.readList(decoder)
	}
	var packed []byte
	if err := json.UnmarshalDecode(decoder, &packed); err != nil {
		return err
	}
	const width = 4
	*v = make(vector, (len(packed)+width-1)/width)
	return binary.Read(bytes.NewReader(packed), binary.LittleEndian, []float32(*v))
}

func (v *vector) readList(decoder *jsontext.Decoder) error {
	list, err := decoder.ReadValue()
	// A model whose numbers overflow gives NaN, which in JSON is null and would be
	// read as 0. Such a vector is left empty.
	if err != nil || bytes.Contains(list, []byte("null")) {
		return err
	}
	return json.Unmarshal(list, (*[]float32)(v))
}

func (v vector) isUsable() bool {
	return len(v) > 0 && !slices.ContainsFunc(v, func(number float32) bool {
		return math.IsNaN(float64(number)) || math.IsInf(float64(number), 0)
	})
}

// Encode returns the body of a request. packed asks for base64, which is a
// quarter of the size and which not every host has.
func Encode(req embeddings.Request, packed bool) ([]byte, error) {
	body := request{Model: req.Model, Input: req.Input, Dimensions: req.Dimensions}
	if packed {
		body.Encoding = "base64"
	}
	return wire.Marshal(&body)
}

// Decode reads a reply, and puts its vectors in the order of the texts.
func Decode(body []byte) (embeddings.Answer, error) {
	var r reply
	if err := wire.Unmarshal(body, &r); err != nil {
		return embeddings.Answer{}, err
	}
	if r.Error != nil {
		return embeddings.Answer{}, r.Error
	}
	if len(r.Data) == 0 {
		return embeddings.Answer{}, wire.Malformed("it has no vectors")
	}
	// A host that numbers none has them in order.
	numbered := false
	for _, item := range r.Data {
		numbered = numbered || item.Index != 0
	}
	vectors := make([][]float32, len(r.Data))
	for position, item := range r.Data {
		if numbered {
			position = item.Index
		}
		if position < 0 || position >= len(vectors) || vectors[position] != nil {
			return embeddings.Answer{}, wire.Malformed("its vectors are not one for each text")
		}
		if !item.Embedding.isUsable() {
			return embeddings.Answer{}, wire.Malformed("a vector is empty, or is not numbers")
		}
		vectors[position] = item.Embedding
	}
	return embeddings.Answer{Vectors: vectors, Model: r.Model, Tokens: max(r.Usage.Prompt, r.Usage.Total)}, nil
}
