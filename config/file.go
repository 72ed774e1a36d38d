package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/knadh/koanf/parsers/toml/v2"
	"github.com/knadh/koanf/parsers/yaml"
	"github.com/knadh/koanf/providers/rawbytes"
	"github.com/knadh/koanf/v2"
	gotoml "github.com/pelletier/go-toml/v2"
	goyaml "go.yaml.in/yaml/v3"

	"github.com/turnout-go/turnout/internal/text"
)

const maxFileSize = 1 << 20

// File reads a file, which must exist: TOML if its name ends in .toml, and
// else YAML or JSON. Its [Setting.Origin] is path.
func File(path string) Source {
	return sourceOf(func() (layer, error) {
		data, err := text.ReadFile(path, maxFileSize)
		if err != nil {
			return layer{}, fmt.Errorf("%s: %w", path, withoutPath(err))
		}
		if strings.EqualFold(filepath.Ext(path), ".toml") {
			return parse(path, data, tomlParser{toml.Parser()})
		}
		// JSON is YAML, and this parser rejects a repeated key, as JSON's does not.
		return parse(path, data, yamlParser{yaml.Parser()})
	})
}

// YAML takes settings from text, such as an embedded file.
func YAML(settings string) Source {
	return sourceOf(func() (layer, error) {
		return parse("YAML text", []byte(settings), yamlParser{yaml.Parser()})
	})
}

func withoutPath(err error) error {
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}

func parse(origin string, data []byte, parser koanf.Parser) (layer, error) {
	k := koanf.New(delimiter)
	data, err := text.Decode(data)
	if err == nil {
		err = k.Load(rawbytes.Provider(data), parser)
	}
	if err != nil {
		return layer{}, fmt.Errorf("%s: %w", origin, err)
	}
	return layer{value: k.Raw(), origin: origin}, nil
}

// tomlParser adds the line to an error.
type tomlParser struct{ koanf.Parser }

func (p tomlParser) Unmarshal(data []byte) (map[string]any, error) {
	settings, err := p.Parser.Unmarshal(data)
	if located, ok := errors.AsType[*gotoml.DecodeError](err); ok {
		line, _ := located.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	return settings, err
}

// yamlParser refuses what koanf's parser would silently drop or change.
type yamlParser struct{ koanf.Parser }

func (p yamlParser) Unmarshal(data []byte) (map[string]any, error) {
	documents := goyaml.NewDecoder(bytes.NewReader(data))
	for count := 1; ; count++ {
		var document goyaml.Node
		err := documents.Decode(&document)
		if errors.Is(err, io.EOF) {
			return p.Parser.Unmarshal(data)
		}
		if err == nil {
			err = checkDocument(document.Content[0], count)
		}
		if err != nil {
			return nil, err
		}
	}
}

func checkDocument(root *goyaml.Node, count int) error {
	switch {
	case root.ShortTag() == "!!null":
		return nil
	case count > 1:
		return fmt.Errorf(`line %d: a second document: remove the "---" above it`, root.Line)
	case root.Kind != goyaml.MappingNode:
		return fmt.Errorf(`line %d: want keys with values, such as "providers:"`, root.Line)
	default:
		return checkKeys(root)
	}
}

// checkKeys finds a key such as 5.10, which would be read as "5.1".
func checkKeys(node *goyaml.Node) error {
	for i, child := range node.Content {
		isKey := node.Kind == goyaml.MappingNode && i%2 == 0
		if isKey && child.ShortTag() != "!!str" && child.ShortTag() != "!!merge" {
			return fmt.Errorf("line %d: the key %s is not text: put it in quotes", child.Line, child.Value)
		}
		if err := checkKeys(child); err != nil {
			return err
		}
	}
	return nil
}
