package schema

import (
	"slices"
	"strings"

	"restmcp/openapi/internal/tree"
)

// Coerce returns value in the types that s wants, where a model's slip is
// unambiguous: "3" for 3, 30.0 for 30, JSON in a string. It drops a null that
// stands for "not given", unless keepNull. It may change value.
func (s *Schema) Coerce(value *tree.Value, keepNull bool) *tree.Value {
	return coerce(value, []*Schema{s}, keepNull)
}

// coerce takes the schemas of which value may fit any.
func coerce(value *tree.Value, candidates []*Schema, keepNull bool) *tree.Value {
	if len(candidates) == 0 {
		return value
	}
	value = convert(value, unionOf(candidates))
	if !value.IsContainer() {
		return value
	}
	var shapes []*Schema
	for _, candidate := range candidates {
		shapes = candidate.appendShapes(shapes, value)
	}
	if value.Kind() == tree.Array {
		itemSchemas := collect(shapes, func(s *Schema) *Schema { return s.Items })
		for i, item := range value.Items() {
			value.Items()[i] = coerce(item, itemSchemas, keepNull)
		}
		return value
	}

	members := value.Members()[:0]
	for _, m := range value.Members() {
		schemas := collect(shapes, func(s *Schema) *Schema { return s.member(m.Name) })
		required := func(s *Schema) bool { return slices.Contains(s.Required, m.Name) }
		if isNull(m.Value) && !keepNull && !unionOf(schemas).Allows(Null) && !slices.ContainsFunc(shapes, required) {
			continue
		}
		members = append(members, tree.Member{Name: m.Name, Value: coerce(m.Value, schemas, keepNull)})
	}
	return tree.NewObject(members...)
}

func collect(shapes []*Schema, child func(*Schema) *Schema) []*Schema {
	var children []*Schema
	for _, shape := range shapes {
		if c := child(shape); c != nil && !slices.Contains(children, c) {
			children = append(children, c)
		}
	}
	return children
}

func unionOf(schemas []*Schema) Types {
	var union Types
	for _, s := range schemas {
		if s.Types == 0 {
			return 0
		}
		union |= s.Types
	}
	return union
}

// convert changes the type of one value, if want does not allow it as it is.
func convert(value *tree.Value, want Types) *tree.Value {
	if want == 0 {
		return value
	}
	switch value.Kind() {
	case tree.String:
		if want&String != 0 {
			break
		}
		held, err := tree.ParseJSON([]byte(strings.TrimSpace(value.Text())))
		if err == nil && !isNull(held) && want.Allows(typeOf(held)) {
			return convert(held, want)
		}
	case tree.Number:
		if want&fraction != 0 {
			break
		}
		if whole, ok := tree.Integer(value.Text()); ok && want&Integer != 0 {
			return tree.NewNumber(whole)
		}
		if decimal, ok := tree.Decimal(value.Text()); ok && want&String != 0 {
			return tree.NewString(decimal)
		}
	default:
	}
	return value
}
