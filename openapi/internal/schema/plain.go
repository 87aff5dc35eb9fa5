package schema

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"restmcp/openapi/internal/tree"
)

// plainlyAccepts spares most arguments the library, which takes several times as long.
// It is true only for a value that is sure to be valid. False decides nothing.
func (s *Schema) plainlyAccepts(value *tree.Value) bool {
	if s == nil {
		return true
	}
	if s.Pattern != "" || s.Choices != nil || s.Unique || !s.Types.Allows(typeOf(value)) {
		return false
	}
	isSame := func(listed *tree.Value) bool { return listed.Kind() == value.Kind() && listed.Text() == value.Text() }
	if s.Enum != nil && (value.IsContainer() || !slices.ContainsFunc(s.Enum, isSame)) {
		return false
	}
	for _, bound := range s.Bounds {
		if !bound.plainlyHolds(value) {
			return false
		}
	}
	for _, item := range value.Items() {
		if !s.Items.plainlyAccepts(item) {
			return false
		}
	}
	return value.Kind() != tree.Object || s.plainlyAcceptsMembers(value)
}

// An object with a null member is left to the library, as a merge patch counts that as absent.
func (s *Schema) plainlyAcceptsMembers(object *tree.Value) bool {
	for _, m := range object.Members() {
		if isNull(m.Value) || s.Closed && s.Property(m.Name) == nil || !s.member(m.Name).plainlyAccepts(m.Value) {
			return false
		}
	}
	return !slices.ContainsFunc(s.Required, func(name string) bool { return object.Get(name) == nil })
}

// plainlyHolds compares floats. Rounding keeps their order but may make them equal, so then only the same literal will do.
func (b Bound) plainlyHolds(value *tree.Value) bool {
	if boundTypes[b.Keyword]&typeOf(value) == 0 {
		return true
	}
	bound, _ := strconv.ParseFloat(b.Number, 64)
	size := float64(len(value.Items()) + len(value.Members()))
	if value.Kind() == tree.String {
		size = float64(utf8.RuneCountInString(value.Text()))
	} else if value.Kind() == tree.Number {
		size, _ = strconv.ParseFloat(value.Text(), 64)
	}
	switch b.Keyword {
	case "minLength", "minItems", "minProperties":
		return size >= bound
	case "maxLength", "maxItems", "maxProperties":
		return size <= bound
	case "minimum":
		return size > bound || value.Text() == b.Number
	case "maximum":
		return size < bound || value.Text() == b.Number
	case "exclusiveMinimum":
		return size > bound
	case "exclusiveMaximum":
		return size < bound
	default:
		return false
	}
}
