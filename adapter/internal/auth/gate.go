// Package auth finds out who is calling, and which credential the API gets. It
// is always the caller's own: nothing here is shared between callers.
package auth

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"restmcp/adapter/internal/mcp"
	"restmcp/config"
)

// maxKey is above the largest tokens that identity providers issue.
const maxKey = 16 << 10

// A Gate reads credentials, and says what a request without one may do.
type Gate struct {
	auth   *config.Auth // nil: everything is open, and the API decides
	header string
	prefix string
	realm  string
	links  map[string]string
}

// NewGate returns the Gate of the server with this name.
func NewGate(c *config.Config, name string) *Gate {
	g := &Gate{auth: c.Auth, header: authorization, realm: name}
	if c.Auth != nil && c.Auth.APIKey != nil {
		g.header = http.CanonicalHeaderKey(cmp.Or(c.Auth.APIKey.Header, authorization))
		g.prefix = c.Auth.APIKey.Prefix
	}
	links := c.Server.Links
	g.links = map[string]string{}
	for name, link := range map[string]string{"docs": links.Docs, "privacy": links.Privacy, "terms": links.Terms} {
		if link != "" {
			g.links[name] = link
		}
	}
	return g
}

// KeyHeader returns the header line that callers send, with key in it.
func (g *Gate) KeyHeader(key string) string {
	if g.header == authorization {
		key = "Bearer " + key
	}
	return g.header + ": " + key
}

// OpensHandshake reports whether the handshake answers without a credential.
func (g *Gate) OpensHandshake() bool { return g.auth == nil || g.auth.Open != "nothing" }

// OpensLists reports whether the lists answer without a credential.
func (g *Gate) OpensLists() bool { return g.auth == nil || g.auth.Open == "listing" }

// placeholder matches what a client sends when it has not filled in its own config.
var placeholder = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_:.-]{0,100}\}`)

// Admit returns the caller's key, which is zero if r is open and they showed none.
func (g *Gate) Admit(header http.Header, r *mcp.Request) (Key, *mcp.Error) {
	values := header[g.header]
	var key Key
	if len(values) > 0 {
		key.value, _ = cutScheme(values[0], "Bearer")
		if g.header == authorization {
			key.authorization = values[0]
		}
	}
	openHandshake := r.IsHandshake() && g.OpensHandshake()
	problem := ""
	switch {
	case len(values) > 1:
		problem = "The " + g.header + " header is given twice."
	case len(key.value) > maxKey:
		problem = fmt.Sprintf("The key is longer than %d KiB.", maxKey>>10)
	case strings.Contains(key.value, "${") && placeholder.MatchString(key.value):
		problem = "The key is the unexpanded variable " + placeholder.FindString(key.value) + ": set it where the client starts, then restart the client."
	case key.IsZero() && (g.auth == nil || openHandshake || r.IsListing() && g.OpensLists()):
		return Key{}, nil
	case key.IsZero():
		return Key{}, g.Challenge(header, key, "A credential is needed.")
	case !openHandshake && !strings.HasPrefix(key.value, g.prefix):
		problem = fmt.Sprintf("Keys for this API start with %q, and this one does not.", g.prefix)
	default:
		return key, nil
	}
	return Key{}, g.Challenge(header, key, problem)
}

// Challenge returns the 401 for a problem with key, which says how to sign in.
func (g *Gate) Challenge(header http.Header, key Key, problem string) *mcp.Error {
	challenge := fmt.Sprintf("Bearer realm=%q", g.realm)
	if !key.IsZero() {
		challenge += `, error="invalid_token"`
	}
	message := fmt.Sprintf("%s Send your own API key in the header %q.", problem, g.KeyHeader("KEY"))
	if g.auth != nil {
		language, _, _ := strings.Cut(strings.ReplaceAll(header.Get("Accept-Language"), ";", ","), ",")
		message = strings.TrimSpace(message + " " + g.auth.Hint.In(strings.TrimSpace(language)))
	}
	err := mcp.Unauthorized(challenge, message)
	if len(g.links) > 0 {
		err.Data = g.links
	}
	return err
}

// Subject names a caller by a hash of their key.
func (k Key) Subject() string {
	sum := sha256.Sum256([]byte(k.value))
	return "key:" + hex.EncodeToString(sum[:16])
}
