//go:build linux

package llama_test

import (
	"bytes"
	"encoding/binary"
)

// GGUF's codes for the types of values.
const (
	typeUint32 uint32 = 4 + iota
	typeInt32
	typeFloat32
	typeBool
	typeString
	typeArray
)

const (
	ggufVersion   uint32 = 3
	float32Tensor uint32 = 0
	alignment            = 32
)

// A gguf is a model file in the making.
type gguf struct {
	settings, index, weights  section
	settingCount, tensorCount uint64
}

type section struct{ bytes.Buffer }

// put writes texts after their length, and numbers and lists of them as they are.
func (s *section) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			s.put(uint64(len(text)), []byte(text))
		} else if err := binary.Write(s, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}

func (s *section) align() { s.put(make([]byte, (alignment-s.Len()%alignment)%alignment)) }

func (g *gguf) set(key string, kind uint32, value any) {
	g.settingCount++
	g.settings.put(key, kind, value)
}

func setList[T any](g *gguf, key string, kind uint32, items []T) {
	g.set(key, typeArray, kind)
	g.settings.put(uint64(len(items)))
	for _, item := range items {
		g.settings.put(item)
	}
}

// addTensor takes the length of a row first in the shape.
func (g *gguf) addTensor(name string, values []float32, shape ...uint64) {
	g.tensorCount++
	g.index.put(name+".weight", uint32(len(shape)), shape, float32Tensor, uint64(g.weights.Len()))
	g.weights.put(values)
	g.weights.align()
}

func (g *gguf) file() []byte {
	var file section
	file.put([]byte("GGUF"), ggufVersion, g.tensorCount, g.settingCount, g.settings.Bytes(), g.index.Bytes())
	file.align()
	return append(file.Bytes(), g.weights.Bytes()...)
}
