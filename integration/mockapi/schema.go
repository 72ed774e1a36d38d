package mockapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// schemaNode has the keywords of JSON Schema that strict mode has rules for.
type schemaNode struct {
	Type                 typeNames             `json:"type"`
	Ref                  string                `json:"$ref"`
	Required             []string              `json:"required"`
	AdditionalProperties json.RawMessage       `json:"additionalProperties"`
	Properties           map[string]schemaNode `json:"properties"`
	Defs                 map[string]schemaNode `json:"$defs"`
	Definitions          map[string]schemaNode `json:"definitions"`
	Items                *schemaNode           `json:"items"`
	AnyOf                []schemaNode          `json:"anyOf"`

	AllOf             json.RawMessage `json:"allOf"`
	OneOf             json.RawMessage `json:"oneOf"`
	Not               json.RawMessage `json:"not"`
	PatternProperties json.RawMessage `json:"patternProperties"`
}

// typeNames is the "type" keyword: one name or a list of them.
type typeNames []string

func (t *typeNames) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(t))
	}
	*t = make(typeNames, 1)
	return json.Unmarshal(data, &(*t)[0])
}

func hasObjectRoot(schema json.RawMessage) bool {
	var root struct {
		Type string `json:"type"`
	}
	return json.Unmarshal(schema, &root) == nil && root.Type == "object"
}

// checkStrict returns the first rule of OpenAI's strict mode that schema breaks.
func checkStrict(schema json.RawMessage) error {
	if !hasObjectRoot(schema) {
		return errors.New("the root must have type 'object'")
	}
	var root schemaNode
	if err := json.Unmarshal(schema, &root); err != nil {
		// This includes the schemas true and false, which have no type.
		return fmt.Errorf("a keyword has the wrong kind of value: %w", err)
	}
	return root.check("#")
}

func (n schemaNode) check(path string) error {
	if err := n.checkKeywords(); err != nil {
		return fmt.Errorf("in %s, %w", path, err)
	}
	children := n.children()
	for _, name := range slices.Sorted(maps.Keys(children)) {
		if err := children[name].check(path + "/" + name); err != nil {
			return err
		}
	}
	return nil
}

func (n schemaNode) checkKeywords() error {
	switch {
	case n.AllOf != nil:
		return errors.New("'allOf' is not permitted")
	case n.OneOf != nil:
		return errors.New("'oneOf' is not permitted")
	case n.Not != nil:
		return errors.New("'not' is not permitted")
	case n.PatternProperties != nil:
		return errors.New("'patternProperties' is not permitted")
	case len(n.Type) == 0 && len(n.AnyOf) == 0 && n.Ref == "":
		return errors.New("schema must have a 'type' key")
	case !slices.Contains(n.Type, "object"):
		return nil
	case string(n.AdditionalProperties) != "false":
		return errors.New("'additionalProperties' is required to be supplied and to be false")
	}
	for _, name := range slices.Sorted(maps.Keys(n.Properties)) {
		if !slices.Contains(n.Required, name) {
			return fmt.Errorf("'required' is missing '%s'", name)
		}
	}
	return nil
}

// children returns the subschemas by their path from n.
func (n schemaNode) children() map[string]schemaNode {
	children := map[string]schemaNode{}
	for name, child := range n.Properties {
		children["properties/"+name] = child
	}
	for name, child := range n.Defs {
		children["$defs/"+name] = child
	}
	for name, child := range n.Definitions {
		children["definitions/"+name] = child
	}
	for i, child := range n.AnyOf {
		children["anyOf/"+strconv.Itoa(i)] = child
	}
	if n.Items != nil {
		children["items"] = *n.Items
	}
	return children
}
