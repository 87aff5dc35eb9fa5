package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const (
	maxListedValues = 60
	maxFormsText    = 800
)

// A Fault is one thing wrong with an argument. It never quotes the value.
type Fault struct{ Path, Problem string }

func (f Fault) String() string { return f.Path + ": " + f.Problem }

// explain turns the library's error into faults that a model can act on.
func explain(err error, name string) []Fault {
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return nil
	}
	var faults []Fault
	for _, cause := range rootCauses(failure) {
		faults = append(faults, describe(cause, name)...)
	}
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Path, b.Path) })
	return slices.Compact(faults)
}

// rootCauses looks through the errors that only group others. Where the value was
// plainly meant for one alternative of a choice, it looks into that one.
func rootCauses(failure *jsonschema.ValidationError) []*jsonschema.ValidationError {
	causes := failure.Causes
	switch failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
	case *kind.AnyOf:
		if causes = plausibleAlternatives(failure); len(causes) != 1 {
			return []*jsonschema.ValidationError{failure}
		}
	default:
		return []*jsonschema.ValidationError{failure}
	}
	var roots []*jsonschema.ValidationError
	for _, cause := range causes {
		roots = append(roots, rootCauses(cause)...)
	}
	return roots
}

// plausibleAlternatives leaves out those of another type or with another tag.
func plausibleAlternatives(choice *jsonschema.ValidationError) []*jsonschema.ValidationError {
	depth := len(choice.InstanceLocation)
	var rulesOut func(*jsonschema.ValidationError) bool
	rulesOut = func(e *jsonschema.ValidationError) bool {
		switch k := e.ErrorKind.(type) {
		case *kind.Type:
			return len(e.InstanceLocation) == depth
		case *kind.Enum:
			return len(e.InstanceLocation) == depth+1 && len(k.Want) == 1
		case *kind.AnyOf:
			return len(e.InstanceLocation) == depth && len(plausibleAlternatives(e)) == 0
		default:
			return slices.ContainsFunc(e.Causes, rulesOut)
		}
	}
	return slices.DeleteFunc(slices.Clone(choice.Causes), rulesOut)
}

func describe(failure *jsonschema.ValidationError, name string) []Fault {
	path := name
	for _, step := range failure.InstanceLocation {
		if _, err := strconv.Atoi(step); err == nil {
			path += "[" + step + "]"
		} else {
			path += "." + step
		}
	}
	each := func(members []string, problem string) []Fault {
		faults := make([]Fault, len(members))
		for i, member := range members {
			faults[i] = Fault{strings.TrimPrefix(path+"."+member, "."), problem}
		}
		return faults
	}
	switch k := failure.ErrorKind.(type) {
	case *kind.Required:
		return each(k.Missing, "is required")
	case *kind.AdditionalProperties:
		return each(k.Properties, "is not a property of this object")
	case *kind.AnyOf:
		return []Fault{{cmp.Or(strings.TrimPrefix(path, "."), "arguments"), describeForms(failure, name)}}
	default:
		return []Fault{{cmp.Or(strings.TrimPrefix(path, "."), "arguments"), expectation(failure.ErrorKind)}}
	}
}

func describeForms(choice *jsonschema.ValidationError, name string) string {
	alternatives := plausibleAlternatives(choice)
	if len(alternatives) == 0 {
		alternatives = choice.Causes
	}
	var forms []string
	length := 0
	for _, alternative := range alternatives {
		if length > maxFormsText {
			forms = append(forms, "more")
			break
		}
		var texts []string
		for _, fault := range explain(alternative, name) {
			texts = append(texts, fault.String())
		}
		if form := "(" + strings.Join(texts, "; ") + ")"; !slices.Contains(forms, form) {
			forms = append(forms, form)
			length += len(form)
		}
	}
	return "fits none of the allowed forms: " + strings.Join(forms, " or ")
}

func expectation(problem jsonschema.ErrorKind) string {
	switch k := problem.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be %s, not %s", strings.Join(k.Want, " or "), k.Got)
	case *kind.Enum:
		return "must be " + listValues(k.Want)
	case *kind.Const:
		return "must be " + listValues([]any{k.Want})
	case *kind.Pattern:
		return "must match the pattern " + k.Want
	case *kind.Minimum:
		return "must be at least " + decimal(k.Want)
	case *kind.Maximum:
		return "must be at most " + decimal(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be greater than " + decimal(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + decimal(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + decimal(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d characters, not %d", k.Want, k.Got)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d characters, not %d", k.Want, k.Got)
	case *kind.MinItems:
		return fmt.Sprintf("must have at least %d items, not %d", k.Want, k.Got)
	case *kind.MaxItems:
		return fmt.Sprintf("must have at most %d items, not %d", k.Want, k.Got)
	case *kind.MinProperties:
		return fmt.Sprintf("must have at least %d properties, not %d", k.Want, k.Got)
	case *kind.MaxProperties:
		return fmt.Sprintf("must have at most %d properties, not %d", k.Want, k.Got)
	case *kind.Not, *kind.FalseSchema:
		return "this value is not allowed"
	default:
		return problem.LocalizedString(message.NewPrinter(language.English))
	}
}

func listValues(values []any) string {
	texts := make([]string, min(len(values), maxListedValues))
	for i := range texts {
		text, _ := json.Marshal(values[i])
		texts[i] = string(text)
	}
	if len(values) == 1 {
		return texts[0]
	}
	if rest := len(values) - len(texts); rest > 0 {
		texts = append(texts, fmt.Sprintf("and %d more", rest))
	}
	return "one of " + strings.Join(texts, ", ")
}

func decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}
