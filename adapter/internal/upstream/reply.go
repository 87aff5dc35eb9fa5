package upstream

import (
	"bytes"
	"cmp"
	"encoding/json"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"restmcp/adapter/internal/mcp"
)

// A Reply is what the API answered. The caller's secrets are redacted last, on
// the way out, so that their choice of key cannot change what a rule sees.
type Reply struct {
	Status     int
	RetryAfter string // its header

	secrets      Secrets
	format       format
	isBrokenJSON bool // text that was declared as JSON
	mediaType    string
	body         []byte // compact JSON, UTF-8 text or raw bytes
	headers      []byte // the listed ones as a JSON object, or nil
}

type format int

const (
	empty format = iota
	jsonBody
	textBody
	byteBody
)

var textType = regexp.MustCompile(`^text/|[/+.-](xml|ya?ml|ndjson|jsonl|jsonlines|seq|csv|toml|sql|graphql|javascript|jwt|urlencoded|diff|patch)$`)

func (c *Client) newReply(response *http.Response, body []byte, secrets Secrets) *Reply {
	r := &Reply{Status: response.StatusCode, RetryAfter: response.Header.Get("Retry-After"), secrets: secrets, headers: c.listedHeaders(response, secrets)}
	if len(body) == 0 {
		return r
	}
	var charset string
	r.mediaType, charset = contentType(response.Header.Get("Content-Type"))
	switch {
	case !isIdentity(response.Header.Get("Content-Encoding")): // The transport removes the one it asked for.
		r.format, r.mediaType = byteBody, "application/octet-stream"
	case strings.HasSuffix(r.mediaType, "json") && !strings.HasSuffix(r.mediaType, "ndjson"), r.mediaType == "" && utf8.Valid(body):
		r.format = jsonBody
	case textType.MatchString(r.mediaType), charset != "" && utf8.Valid(body):
		r.format = textBody
	default:
		r.format, r.mediaType = byteBody, cmp.Or(r.mediaType, "application/octet-stream")
	}
	if r.format != byteBody {
		body = toUTF8(body, charset)
	}
	r.body, r.mediaType = body, secrets.Redact(r.mediaType)
	if r.format == jsonBody && !r.compact() {
		r.format, r.isBrokenJSON = textBody, r.mediaType != ""
		if len(bytes.TrimSpace(r.body)) == 0 {
			r.format = empty
		}
	}
	return r
}

func isIdentity(contentEncoding string) bool {
	return !slices.Contains([]string{"br", "compress", "deflate", "gzip", "zstd"}, contentEncoding)
}

func contentType(header string) (mediaType, charset string) {
	switch header { // Most replies need no parsing.
	case "application/json", "application/json; charset=utf-8", "application/json;charset=UTF-8":
		return "application/json", ""
	}
	mediaType, parameters, _ := mime.ParseMediaType(header)
	return mediaType, parameters["charset"]
}

func toUTF8(text []byte, charset string) []byte {
	if charset == "" && utf8.Valid(text) {
		return bytes.TrimPrefix(text, []byte("\ufeff"))
	}
	declared := unicode.UTF8
	if named, err := htmlindex.Get(charset); err == nil {
		declared = named
	}
	text, _, _ = transform.Bytes(unicode.BOMOverride(declared.NewDecoder()), text)
	return bytes.ToValidUTF8(text, []byte("\ufffd")) // After a UTF-8 byte order mark, no decoder has looked.
}

// compact checks and compacts the body in one pass, and reports whether it is JSON.
func (r *Reply) compact() bool {
	return (*jsontext.Value)(&r.body).Compact() == nil
}

func (c *Client) listedHeaders(response *http.Response, secrets Secrets) []byte {
	names := c.api.ReplyHeaders
	isLocation := func(name string) bool { return strings.EqualFold(name, "Location") }
	if isRedirect(response.StatusCode) && !slices.ContainsFunc(names, isLocation) {
		names = append(slices.Clip(names), "Location")
	}
	var object []byte
	for _, name := range names {
		if values := response.Header.Values(name); values != nil {
			object = addMember(object, name, mcp.AppendString(nil, secrets.Redact(strings.Join(values, ", "))))
		}
	}
	return object
}

// redacted returns the body as it may be shown.
func (r *Reply) redacted() []byte {
	if r.format == jsonBody {
		return r.secrets.redactJSON(r.body)
	}
	return r.secrets.redact(r.body)
}

// Size returns the length of the body.
func (r *Reply) Size() int { return len(r.body) }

// Decode returns the body as decoded JSON with exact numbers, even if the API labels it as text.
func (r *Reply) Decode() (value any, ok bool) {
	if r.format != jsonBody && (r.format != textBody || !json.Valid(r.body)) {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err == nil
}
