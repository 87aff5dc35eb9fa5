package schema

import (
	"math/rand/v2"
	"slices"
	"testing"

	"restmcp/openapi/internal/tree"
)

var (
	someNumbers = []string{"0", "-0", "1", "1.0", "2", "2.5", "1e0", "9007199254740992", "9007199254740993", "1e400", "1e-400"}
	someNames   = []string{"a", "b", "é"}
)

func pick[T any](r *rand.Rand, choices []T) T { return choices[r.IntN(len(choices))] }

func randomValue(r *rand.Rand, depth int) *tree.Value {
	values := []*tree.Value{tree.NewNull(), tree.NewBool(true), tree.NewNumber(pick(r, someNumbers)), tree.NewString(pick(r, []string{"", "1", "é", "true"}))}
	if depth > 0 {
		array, object := tree.NewArray(), tree.NewObject()
		for range r.IntN(3) {
			array.Append(randomValue(r, depth-1))
			object.Set(pick(r, someNames), randomValue(r, depth-1))
		}
		values = append(values, array, object)
	}
	return pick(r, values)
}

func randomSchema(r *rand.Rand, depth int) *Schema {
	sometimes := func() bool { return r.IntN(4) == 0 }
	s := &Schema{Closed: sometimes(), Unique: r.IntN(16) == 0}
	if sometimes() {
		s.Types = pick(r, typeNames).types
		s.Types |= pick(r, typeNames).types
	}
	if sometimes() {
		s.Enum = slices.DeleteFunc([]*tree.Value{tree.NewString("1"), randomValue(r, 1), randomValue(r, 0)}, isNull)
	}
	if sometimes() {
		s.Required = []string{pick(r, someNames)}
	}
	s.Bounds = []Bound{
		{pick(r, []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}), pick(r, someNumbers[:9])},
		{pick(r, []string{"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "multipleOf"}), pick(r, []string{"1", "2"})},
	}[:r.IntN(3)]
	if depth > 0 {
		s.Items, s.Extra = pick(r, []*Schema{nil, randomSchema(r, depth-1)}), pick(r, []*Schema{nil, randomSchema(r, depth-1)})
		s.addProperty(pick(r, someNames), randomSchema(r, depth-1))
	}
	return s
}

func TestTheLibraryAcceptsWhatIsPlainlyValid(t *testing.T) {
	r, spared := rand.New(rand.NewPCG(1, 2)), 0
	for range 500 {
		s := randomSchema(r, 1)
		library, err := NewValidator(s).compiled()
		if err != nil {
			t.Fatal(err)
		}
		for range 200 {
			if value := randomValue(r, 2); s.plainlyAccepts(value) {
				if spared++; library.Validate(value.Plain()) != nil || library.Validate(plainWithoutNull(value)) != nil {
					t.Fatalf("%+v does not accept %v", s, value.Plain())
				}
			}
		}
	}
	if spared < 10_000 {
		t.Errorf("only %d values were plainly valid", spared)
	}
}
