package encode

import (
	"cmp"
	"encoding/base64"
	"errors"
	"strings"

	"restmcp/openapi/internal/tree"
)

// A Body says how a request body is written.
type Body struct {
	Format    Format
	MediaType string
	Fields    map[string]Field // of a form or multipart body
}

// A Field says how one property of a form or multipart body is written.
type Field struct {
	Style       *Style // nil if the description gives none
	ContentType string
	Files       bool // an object with base64 is a file
	Base64      bool // a string is the bytes of a file
}

// A FieldError is a property that cannot be written.
type FieldError struct {
	Field string
	Err   error
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Err.Error() }

// A Guard vets each name that the property field puts into a form.
type Guard func(field, name string) error

// IsForm reports whether the body is named fields, which many servers mix with the query.
func (b *Body) IsForm() bool { return b.Format == Form || b.Format == Multipart }

// Encode returns the bytes of the body and its Content-Type.
func (b *Body) Encode(value *tree.Value, guard Guard) (data []byte, contentType string, err error) {
	isObject := value.Kind() == tree.Object
	if b.IsForm() {
		if err := CheckPairs(value); err != nil {
			return nil, "", err
		}
	}
	switch {
	case b.Format == JSON:
		return value.AppendJSON(nil), b.MediaType, nil
	case b.Format == Unknown && value.IsContainer():
		return value.AppendJSON(nil), "application/json", nil
	case b.Format == Form && isObject:
		data, err = b.form(value, guard)
		return data, b.MediaType, err
	case b.Format == Multipart && isObject:
		return b.multipart(value, guard)
	case b.Format == Multipart:
		return nil, "", errors.New("must be an object with a member for each part")
	case b.Format == Form || b.Format == Plain:
		return []byte(Text(value)), b.MediaType, nil
	case b.Format == Bytes:
		data, err = decodeBase64(value)
		return data, b.MediaType, err
	default:
		data, err = decodeBase64(value)
		return data, octetStream, err
	}
}

const octetStream = "application/octet-stream"

func (b *Body) form(object *tree.Value, guard Guard) ([]byte, error) {
	var data []byte
	for _, m := range object.Members() {
		pairs, err := b.Fields[m.Name].formPairs(m)
		for _, pair := range pairs {
			err = cmp.Or(err, guard(m.Name, pair.Name))
		}
		if err != nil {
			return nil, &FieldError{m.Name, err}
		}
		data = AppendPairs(data, pairs, "&")
	}
	return data, nil
}

func (f Field) formPairs(m tree.Member) ([]Pair, error) {
	switch {
	case f.Base64 && m.Value.Kind() == tree.String:
		raw, err := decodeBase64(m.Value)
		return []Pair{{m.Name, Escape(string(raw))}}, err
	case f.Style != nil:
		return f.Style.Pairs(m.Name, m.Value), nil
	default:
		asJSON := m.Value.Kind() == tree.Object || m.Value.IsContainer() && FormatOf(f.ContentType) == JSON
		return Style{Explode: true, JSON: asJSON}.Pairs(m.Name, m.Value), nil
	}
}

var toStandardBase64 = strings.NewReplacer("-", "+", "_", "/", "\n", "", "\r", "")

// decodeBase64 takes either alphabet, with or without padding.
func decodeBase64(value *tree.Value) ([]byte, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(toStandardBase64.Replace(value.Text()), "="))
	if err != nil || value.Kind() != tree.String {
		return nil, errors.New("must be the bytes as a base64 string")
	}
	return data, nil
}
