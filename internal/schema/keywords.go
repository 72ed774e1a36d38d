package schema

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// The keywords of JSON Schema, drafts 4 to 2020-12, by what they hold.
var (
	schemaKeywords = []string{
		"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains",
		"additionalProperties", "unevaluatedProperties", "propertyNames",
		"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contentSchema",
	}
	schemaMapKeywords = []string{
		"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions",
	}
	valueKeywords = []string{
		"$ref", "$dynamicRef", "$recursiveRef", "$anchor", "$dynamicAnchor", "$recursiveAnchor",
		"type", "enum", "const", "required", "dependentRequired",
		"multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
		"minLength", "maxLength", "pattern", "format", "minItems", "maxItems", "uniqueItems",
		"minContains", "maxContains", "minProperties", "maxProperties", "title", "description",
	}
	// These say nothing that an answer could break.
	remarkKeywords = []string{
		"$schema", "$id", "$comment", "default", "examples", "deprecated", "readOnly", "writeOnly",
		"contentEncoding", "contentMediaType",
	}
	keywords = slices.Concat(schemaKeywords, schemaMapKeywords, valueKeywords, remarkKeywords)
)

// schemas yields n and every schema inside it, parents first. The loop may
// change the schema that it has.
func (n *node) schemas() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.walk(yield) }
}

func (n *node) walk(yield func(*node) bool) bool {
	if !n.isObject() {
		return true
	}
	if !yield(n) {
		return false
	}
	for _, child := range n.children() {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

func (n *node) children() []*node {
	var children []*node
	for _, m := range n.members {
		switch {
		case slices.Contains(schemaMapKeywords, m.name):
			for _, named := range m.value.members {
				children = append(children, named.value)
			}
		case !slices.Contains(schemaKeywords, m.name):
		case m.value.isArray():
			children = append(children, m.value.items...)
		default:
			children = append(children, m.value)
		}
	}
	return children
}

// normalize puts keywords and type names in their proper case. A validator
// ignores a keyword that it does not know, so "Required" would check nothing.
func normalize(root *node) error {
	for schema := range root.schemas() {
		for i, m := range schema.members {
			known := slices.IndexFunc(keywords, func(keyword string) bool { return strings.EqualFold(keyword, m.name) })
			if known >= 0 {
				schema.members[i].name = keywords[known]
			}
		}
		types := schema.get("type")
		for _, name := range append([]*node{types}, types.elements()...) {
			if name.text() != "" {
				name.scalar = strings.ToLower(name.text())
			}
		}
		for _, named := range []*node{schema, schema.get("properties")} {
			if err := rejectRepeats(named); err != nil {
				return err
			}
		}
	}
	return nil
}

func rejectRepeats(n *node) error {
	seen := map[string]bool{}
	for _, m := range n.fields() {
		if seen[m.name] {
			return fmt.Errorf("%q stands twice in one object", m.name)
		}
		seen[m.name] = true
	}
	return nil
}
