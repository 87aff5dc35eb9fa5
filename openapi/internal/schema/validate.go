package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"restmcp/openapi/internal/tree"
)

const (
	// maxSteps bounds validation, whose work doubles with each level of a
	// recursive choice. A value that needs more is left for the API to judge.
	maxSteps = 200_000
	// maxDepth is the endpoint's limit again, for JSON that arrived inside a string.
	maxDepth = 200
)

// A Validator checks values against one schema. It is safe for concurrent use.
type Validator struct {
	schema   *Schema // nil for a strict validator
	compiled func() (*jsonschema.Schema, error)
}

// NewValidator returns a Validator that compiles s on first use.
func NewValidator(s *Schema) *Validator {
	return &Validator{schema: s, compiled: sync.OnceValues(func() (*jsonschema.Schema, error) {
		d := definitions{names: map[*Schema]string{}, all: map[string]any{}}
		root := d.reference(s)
		return compileDocument(map[string]any{"allOf": []any{root}, "$defs": d.all})
	})}
}

// NewStrictValidator returns a Validator that holds values to every keyword of
// a JSON Schema 2020-12, and never gives up.
func NewStrictValidator(document *tree.Value) (*Validator, error) {
	compiled, err := compileDocument(document.Plain())
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = errors.New(explain(invalid.Err, "schema")[0].String())
	}
	return &Validator{compiled: func() (*jsonschema.Schema, error) { return compiled, nil }}, err
}

func compileDocument(document any) (*jsonschema.Schema, error) {
	const location = "urn:restmcp:schema"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.DefaultDraft(jsonschema.Draft2020)
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}

// Check returns what is wrong with value, which has passed CheckSize and is
// called name in messages. With ignoreNull, members that are null count as absent.
func (v *Validator) Check(name string, value *tree.Value, ignoreNull bool) ([]Fault, error) {
	if v.schema != nil && (v.schema.plainlyAccepts(value) || v.schema.steps(value, maxSteps) > maxSteps) {
		return nil, nil
	}
	compiled, err := v.compiled()
	if err != nil {
		return nil, fmt.Errorf("compile the schema of %s: %w", name, err)
	}
	plain := (*tree.Value).Plain
	if ignoreNull {
		plain = plainWithoutNull
	}
	return explain(compiled.Validate(plain(value)), name), nil
}

// steps counts the checks that value needs, and stops early past limit.
func (s *Schema) steps(value *tree.Value, limit int) int {
	if s == nil {
		return 0
	}
	n := 1
	for _, choice := range s.Choices {
		for i := 0; i < len(choice) && n <= limit; i++ {
			n += choice[i].steps(value, limit-n)
		}
	}
	for i := 0; i < len(value.Items()) && n <= limit; i++ {
		n += s.Items.steps(value.Items()[i], limit-n)
	}
	for i := 0; i < len(value.Members()) && n <= limit; i++ {
		m := value.Members()[i]
		n += 1 + s.member(m.Name).steps(m.Value, limit-n)
	}
	return n
}

func plainWithoutNull(value *tree.Value) any {
	if value.Kind() == tree.Object {
		value = tree.NewObject(slices.Clone(value.Members())...)
		value.RemoveFunc(isNull)
	}
	return value.PlainWith(plainWithoutNull)
}

// CheckSize refuses a value that is too deep, or holds a number too long, to work on.
func CheckSize(value *tree.Value) error { return checkSize(value, 0) }

func checkSize(value *tree.Value, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("is nested more than %d levels deep", maxDepth)
	}
	if value.Kind() == tree.Number {
		if _, ok := tree.Decimal(value.Text()); !ok {
			return fmt.Errorf("holds a number of more than %d digits", tree.MaxDigits)
		}
	}
	for _, item := range value.Items() {
		if err := checkSize(item, depth+1); err != nil {
			return err
		}
	}
	for _, m := range value.Members() {
		if err := checkSize(m.Value, depth+1); err != nil {
			return err
		}
	}
	return nil
}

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
	for _, name := range s.Demanded() {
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

// Demanded returns the required properties that a request may hold.
func (s *Schema) Demanded() []string {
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
