package auth

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"restmcp/config"
	"restmcp/openapi"
)

const authorization = "Authorization"

// A Key is the API's own credential, as a caller showed it. The zero Key is none.
type Key struct {
	value         string // less "Bearer "
	authorization string // the caller's whole Authorization header, if it came there
	isToken       bool   // it is an OAuth token for the API, which send_as and Basic are not about
	shown         string // the caller's OAuth token, if the key stands behind one
}

// KeyBehind returns the API's credential for a caller who showed an OAuth token.
func KeyBehind(shown, credential string, isToken bool) Key {
	return Key{value: credential, isToken: isToken, shown: shown}
}

// IsToken reports whether the API's credential is an OAuth token.
func (k Key) IsToken() bool { return k.isToken }

// usualSchemes are what APIs want before a key, beside Bearer and Basic.
var usualSchemes = []string{"Token", "ApiKey", "Api-Key", "Key", "Bot", "OAuth"}

// Subject names a caller by a hash of their key, whichever usual scheme they put before it.
func (k Key) Subject() string {
	bare := k.value
	for _, scheme := range usualSchemes {
		bare, _ = cutScheme(bare, scheme)
	}
	if _, isBasic := cutScheme(k.value, "Basic"); isBasic {
		bare = cmp.Or(strings.TrimSuffix(k.userPassword(), ":"), bare)
	}
	sum := sha256.Sum256([]byte(bare))
	return "key:" + hex.EncodeToString(sum[:16])
}

// IsZero reports whether the caller showed no credential.
func (k Key) IsZero() bool { return k.value == "" }

// String keeps a Key out of any log or error that prints one by mistake.
func (Key) String() string { return "[key]" }

// cutScheme removes an authentication scheme, which HTTP lets a client spell in any case.
func cutScheme(value, scheme string) (rest string, found bool) {
	first, rest, _ := strings.Cut(value, " ")
	if !strings.EqualFold(first, scheme) {
		return value, false
	}
	return strings.TrimSpace(rest), true
}

// userPassword returns what a key means under HTTP Basic authentication.
func (k Key) userPassword() string {
	encoded, isBasic := cutScheme(k.value, "Basic")
	if isBasic {
		decoded, _ := base64.StdEncoding.DecodeString(encoded)
		return string(decoded)
	}
	if !strings.Contains(k.value, ":") {
		return k.value + ":" // APIs that take a key as the user name
	}
	return k.value
}

// A Placement is where one operation takes a key.
type Placement struct {
	openapi.Credential
	format string // with {key}; "" for the place's own convention
}

// Place decides where a key goes: where sendAs says, else in Authorization if the
// operation takes that or names nothing, else in a header, a cookie or the query.
func Place(accepted []openapi.Credential, sendAs config.SendAs) Placement {
	explicit := func(in, name string) Placement {
		if sendAs.Format == "" {
			sendAs.Format = "{key}"
		}
		return Placement{openapi.Credential{In: in, Name: name}, sendAs.Format}
	}
	switch {
	case sendAs.Header != "":
		return explicit("header", http.CanonicalHeaderKey(sendAs.Header))
	case sendAs.Query != "":
		return explicit("query", sendAs.Query)
	case sendAs.Cookie != "":
		return explicit("cookie", sendAs.Cookie)
	case len(accepted) == 0:
		return Placement{openapi.Credential{In: "header", Name: authorization}, sendAs.Format}
	}
	rank := func(c openapi.Credential) int {
		if c.In == "header" && c.Name == authorization {
			return -1
		}
		return slices.Index([]string{"header", "cookie", "query"}, c.In)
	}
	best := slices.MinFunc(accepted, func(a, b openapi.Credential) int { return rank(a) - rank(b) })
	best.Basic = best.Basic && len(accepted) == 1 && sendAs.Format == ""
	return Placement{best, sendAs.Format}
}

// PlaceToken decides where an OAuth token for the API goes.
func PlaceToken(accepted []openapi.Credential) Placement {
	p := Place(accepted, config.SendAs{})
	p.Basic = false
	return p
}

func (p Placement) String() string {
	place := fmt.Sprintf("the %s %s", p.In, p.Name)
	switch {
	case p.format != "" && p.format != "{key}":
		return fmt.Sprintf("%s, as %q", place, p.format)
	case p.Basic:
		return place + ", as HTTP Basic (the key is user:password)"
	default:
		return place
	}
}

// A Credential is a Key on its way to one operation.
type Credential struct {
	Key       Key
	Placement Placement
	Forwarded []string // values of forwarded headers that a security scheme names
}

func (c Credential) text() string {
	k, p := c.Key, c.Placement
	switch _, isBasic := cutScheme(k.value, "Basic"); {
	case p.format != "":
		return strings.ReplaceAll(p.format, "{key}", k.value)
	case p.Name != authorization || p.In != "header", p.Basic && isBasic:
		return k.value
	case p.Basic:
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(k.userPassword()))
	case k.authorization != "":
		return k.authorization
	default:
		return "Bearer " + k.value
	}
}

// Mask stands for a secret in a request that is shown.
const Mask = "REDACTED"

// Masked returns a Credential that takes the same place and scheme in a request, and holds no secret.
func (c Credential) Masked() Credential {
	masked := Key{value: Mask}
	scheme, _, _ := strings.Cut(c.Key.authorization, " ")
	if c.Placement.Basic {
		masked.value = "Basic " + Mask
	} else if slices.ContainsFunc(append([]string{"Basic"}, usualSchemes...), func(usual string) bool { return strings.EqualFold(usual, scheme) }) {
		masked.authorization = scheme + " " + Mask
	}
	return Credential{Key: masked, Placement: c.Placement}
}

// cookieEscapes covers only what would end a cookie: a key is opaque, and may be encoded already.
var cookieEscapes = strings.NewReplacer(" ", "%20", "\t", "%09", `"`, "%22", ",", "%2C", ";", "%3B", `\`, "%5C")

// Apply puts the key into a request. After a redirect it may be there already.
func (c Credential) Apply(request *http.Request) {
	if c.Key.IsZero() {
		return
	}
	switch p := c.Placement; p.In {
	case "query":
		request.URL.RawQuery = withPair(request.URL.RawQuery, url.QueryEscape(p.Name)+"="+url.QueryEscape(c.text()), "&")
	case "cookie":
		request.Header.Set("Cookie", withPair(request.Header.Get("Cookie"), p.Name+"="+cookieEscapes.Replace(c.text()), "; "))
	default:
		request.Header[p.Name] = []string{c.text()}
	}
}

func withPair(list, pair, separator string) string {
	switch {
	case list == "":
		return pair
	case slices.Contains(strings.Split(list, separator), pair):
		return list
	default:
		return list + separator + pair
	}
}

// Secrets returns the key in each form that the API may echo: whole, without a
// scheme such as "token", and both sides of Basic's encoding.
func (c Credential) Secrets() []string {
	k := c.Key
	secrets := append([]string{k.value, k.shown}, c.Forwarded...)
	if _, token, ok := strings.Cut(k.value, " "); ok {
		secrets = append(secrets, strings.TrimSpace(token))
	}
	if _, isBasic := cutScheme(k.value, "Basic"); (isBasic || c.Placement.Basic) && !k.IsZero() {
		pair := k.userPassword()
		user, password, _ := strings.Cut(pair, ":")
		secrets = append(secrets, base64.RawStdEncoding.EncodeToString([]byte(pair)), pair, password)
		if isKeyAsUser(user, password) {
			secrets = append(secrets, user)
		}
	}
	return secrets
}

// isKeyAsUser tells the APIs that take the key as the user, with no password or a
// stand-in such as "X".
func isKeyAsUser(user, password string) bool {
	const shortestKey = 16
	return password == "" || len(password) < shortestKey && len(user) >= shortestKey && !strings.Contains(user, "@")
}

// Claims returns what the key itself says: the user, where Basic is the only scheme.
func (c Credential) Claims() map[string]any {
	if user, password, _ := strings.Cut(c.Key.userPassword(), ":"); c.Placement.Basic && !c.Key.isToken && !isKeyAsUser(user, password) {
		return map[string]any{"username": user}
	}
	return map[string]any{}
}
