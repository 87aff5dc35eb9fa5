package schema

import (
	"slices"
	"strconv"

	"restmcp/openapi/internal/tree"
)

// definitions writes a graph of Schemas as JSON Schema, each once.
type definitions struct {
	names map[*Schema]string
	all   map[string]any
}

func (d *definitions) reference(s *Schema) any {
	name, ok := d.names[s]
	if !ok {
		name = strconv.Itoa(len(d.names))
		d.names[s] = name
		d.all[name] = d.define(s)
	}
	return map[string]any{"$ref": "#/$defs/" + name}
}

func (d *definitions) define(s *Schema) map[string]any {
	out := s.constraints().Plain().(map[string]any)
	if s.Pattern != "" {
		out["pattern"] = s.Pattern
	}
	if s.Items != nil {
		out["items"] = d.reference(s.Items)
	}
	properties := map[string]any{}
	for _, p := range s.Properties {
		properties[p.Name] = d.reference(p.Schema)
	}
	out["properties"] = properties
	required := []any{}
	for _, name := range s.demanded() {
		required = append(required, name)
	}
	out["required"] = required
	if s.Closed {
		out["additionalProperties"] = false
	} else if s.Extra != nil {
		out["additionalProperties"] = d.reference(s.Extra)
	}
	var choices []any
	for _, choice := range s.Choices {
		var alternatives []any
		for _, alternative := range s.withNull(choice) {
			alternatives = append(alternatives, d.reference(alternative))
		}
		choices = append(choices, map[string]any{"anyOf": alternatives})
	}
	if choices != nil {
		out["allOf"] = choices
	}
	return out
}

// demanded returns the required properties that a request may hold.
func (s *Schema) demanded() []string {
	return slices.DeleteFunc(slices.Clone(s.Required), func(name string) bool {
		property := s.Property(name)
		return property != nil && property.ReadOnly
	})
}

var nullOnly = &Schema{Types: Null}

// withNull adds null to the alternatives of a nullable schema.
func (s *Schema) withNull(choice []*Schema) []*Schema {
	if s.Types&Null == 0 || unionOf(choice).Allows(Null) {
		return choice
	}
	return append(slices.Clip(choice), nullOnly)
}

// constraints writes the keywords that validation and the portable form share.
func (s *Schema) constraints() *tree.Value {
	out := tree.NewObject()
	if names := s.Types.names(); len(names) == 1 {
		out.Set("type", tree.NewString(names[0]))
	} else if len(names) > 1 {
		out.Set("type", stringArray(names))
	}
	if s.Enum != nil {
		enum := tree.NewArray(slices.Clip(s.Enum)...)
		if s.Types&Null != 0 {
			enum.Append(tree.NewNull())
		}
		out.Set("enum", enum)
	}
	for _, bound := range s.Bounds {
		if s.Types.Allows(boundTypes[bound.Keyword]) {
			out.Set(bound.Keyword, tree.NewNumber(bound.Number))
		}
	}
	if s.Unique && s.Types.Allows(Array) {
		out.Set("uniqueItems", tree.NewBool(true))
	}
	return out
}

func stringArray(texts []string) *tree.Value {
	array := tree.NewArray()
	for _, text := range texts {
		array.Append(tree.NewString(text))
	}
	return array
}
