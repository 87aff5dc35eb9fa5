package idp

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"
)

// Leeway allows for clocks that differ.
const Leeway = 30 * time.Second

// Claims are a token's claims, as decoded JSON with exact numbers.
type Claims map[string]any

func decodeJSON(from io.Reader, into any) error {
	decoder := json.NewDecoder(from)
	decoder.UseNumber()
	return decoder.Decode(into)
}

// UnmarshalJSON keeps numbers exact wherever Claims are decoded.
func (c *Claims) UnmarshalJSON(data []byte) error {
	return decodeJSON(bytes.NewReader(data), (*map[string]any)(c))
}

// Text returns a claim that is a string, or "".
func (c Claims) Text(name string) string {
	text, _ := c[name].(string)
	return text
}

// Texts returns a claim that is a string or a list of them.
func (c Claims) Texts(name string) []string {
	values, isList := c[name].([]any)
	if !isList {
		values = []any{c[name]}
	}
	var texts []string
	for _, value := range values {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// Scopes returns those in scope or scp.
func (c Claims) Scopes() []string {
	return strings.Fields(strings.Join(slices.Concat(c.Texts("scope"), c.Texts("scp")), " "))
}

// IsNoAccessToken reports whether the claims are marked as a refresh or an ID token's.
// Issuers give those the same JWT type as an access token, or introspect them as active.
func (c Claims) IsNoAccessToken() bool {
	return slices.ContainsFunc([]string{"typ", "token_type", "token_use"}, func(name string) bool {
		kind := strings.ToLower(c.Text(name))
		return strings.Contains(kind, "refresh") || slices.Contains([]string{"offline", "id", "id_token"}, kind)
	})
}

// Time returns a claim that is a number of seconds, or the zero time.
func (c Claims) Time(name string) time.Time {
	const farFuture = 1e11
	number, _ := c[name].(json.Number)
	seconds, err := number.Float64()
	if err != nil {
		return time.Time{}
	}
	return time.Unix(int64(max(0, min(seconds, farFuture))), 0)
}

// CheckTimes refuses claims whose exp or nbf, if given, does not fit now.
func (c Claims) CheckTimes(now time.Time) error {
	switch {
	case c["exp"] != nil && now.After(c.Time("exp").Add(Leeway)):
		return &Invalid{"it has expired"}
	case now.Add(Leeway).Before(c.Time("nbf")):
		return &Invalid{"it is not valid yet"}
	default:
		return nil
	}
}
