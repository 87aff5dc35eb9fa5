package encode

import (
	"bytes"
	"cmp"
	"errors"
	"mime"
	"mime/multipart"
	"net/textproto"
	"strings"

	"restmcp/openapi/internal/tree"
)

type part struct {
	name, filename, contentType string
	data                        []byte
}

func (b *Body) multipart(object *tree.Value, guard Guard) ([]byte, string, error) {
	var data bytes.Buffer
	writer := multipart.NewWriter(&data)
	for _, m := range object.Members() {
		parts, err := b.Fields[m.Name].parts(m)
		for _, p := range parts {
			err = cmp.Or(err, guard(m.Name, p.name), p.write(writer))
		}
		if err != nil {
			return nil, "", &FieldError{m.Name, err}
		}
	}
	if err := writer.Close(); err != nil {
		return nil, "", err
	}
	name, parameters, _ := mime.ParseMediaType(b.MediaType)
	parameters["boundary"] = writer.Boundary()
	return data.Bytes(), mime.FormatMediaType(name, parameters), nil
}

// parts writes an array as one part for each item.
func (f Field) parts(m tree.Member) ([]part, error) {
	var parts []part
	if f.Style != nil && !f.Files {
		for _, pair := range f.Style.pairs(m.Name, m.Value, verbatim) {
			parts = append(parts, part{name: pair.Name, data: []byte(pair.Value)})
		}
		return parts, nil
	}
	items := []*tree.Value{m.Value}
	if m.Value.Kind() == tree.Array {
		items = m.Value.Items()
	}
	for _, item := range present(items) {
		p, err := f.part(m.Name, item)
		if err != nil {
			return nil, err
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (f Field) part(name string, value *tree.Value) (part, error) {
	// The description may list several types, or a wildcard; only a single one can be sent.
	declared := f.ContentType
	if FormatOf(declared) == Unknown {
		declared = ""
	}
	if f.Base64 && strings.HasPrefix(value.Text(), "{") {
		if held, err := tree.ParseJSON([]byte(value.Text())); err == nil {
			value = held
		}
	}
	switch {
	case f.Files && value.Get("base64") != nil, f.Base64 && value.Kind() == tree.String:
		data, err := decodeBase64(cmp.Or(value.Get("base64"), value))
		return part{
			name:        name,
			filename:    cmp.Or(value.Get("filename").Text(), name),
			contentType: cmp.Or(value.Get("content_type").Text(), declared, octetStream),
			data:        data,
		}, err
	case value.IsContainer():
		if FormatOf(declared) != JSON {
			declared = "application/json"
		}
		return part{name: name, contentType: declared, data: value.AppendJSON(nil)}, nil
	default:
		return part{name: name, contentType: declared, data: []byte(Text(value))}, nil
	}
}

var quoteEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func (p part) write(writer *multipart.Writer) error {
	if HasControl(p.name + p.filename + p.contentType) {
		return errors.New("a part's name, filename or content type must not hold a line break or another control character")
	}
	header := textproto.MIMEHeader{"Content-Disposition": {`form-data; name="` + quoteEscapes.Replace(p.name) + `"`}}
	if p.filename != "" {
		header.Set("Content-Disposition", multipart.FileContentDisposition(p.name, p.filename))
	}
	if p.contentType != "" {
		header.Set("Content-Type", p.contentType)
	}
	content, err := writer.CreatePart(header)
	if err == nil {
		_, err = content.Write(p.data)
	}
	return err
}
