package doctor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	goodToken = "Sesame/0123456789+abc"
	goodTool  = `{"name":"get_tea","inputSchema":{"type":"object"},"securitySchemes":[]}`
)

// A server is a correct MCP server at /mcp, but for what a test sets. In its texts, SELF stands for its origin.
type server struct {
	on       map[string]http.HandlerFunc // by JSON-RPC method, "GET" or path; these come first
	tools    string
	guarded  []string       // the methods that need goodToken; "*" for all
	oauth    bool           // implies guarding all, unless guarded is set
	resource map[string]any // changes to the two documents; nil removes a member
	issuer   map[string]any
}

type routes = map[string]http.HandlerFunc

func self(r *http.Request, text string) string {
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	return strings.ReplaceAll(text, "SELF", scheme+r.Host)
}

// answer takes headers as names and values in turn.
func answer(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], self(r, pair[1]))
		}
		w.WriteHeader(status)
		fmt.Fprint(w, self(r, body))
	}
}

type message struct {
	ID     json.RawMessage
	Method string
	Params struct{ Cursor string }
}

// peek leaves the body to be read again.
func peek(r *http.Request) (m message) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	_ = json.Unmarshal(body, &m)
	return m
}

func result(value string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, peek(r).ID, value)
		answer(200, body, append([]string{"Content-Type", jsonType}, headers...)...)(w, r)
	}
}

// hold starts an event stream, if there are events, and never finishes.
func hold(events string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		peek(r)
		if events != "" {
			answer(200, events, "Content-Type", streamType)(w, r)
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	}
}

func document(members, changes map[string]any) http.HandlerFunc {
	maps.Copy(members, changes)
	maps.DeleteFunc(members, func(_ string, value any) bool { return value == nil })
	body, _ := json.Marshal(members)
	return answer(200, string(body), "Content-Type", jsonType)
}

func resourceDocument(changes map[string]any) http.HandlerFunc {
	return document(map[string]any{"resource": "SELF/mcp", "authorization_servers": []string{"SELF"}}, changes)
}

func issuerDocument(changes map[string]any) http.HandlerFunc {
	return document(map[string]any{
		"issuer": "SELF", "authorization_endpoint": "SELF/authorize", "token_endpoint": "SELF/token", "registration_endpoint": "SELF/register",
		"response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		"token_endpoint_auth_methods_supported": []string{"none"},
	}, changes)
}

const greetingJSON = `{"protocolVersion":"2025-11-25","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"serverInfo":{"name":"tea","version":"1"}}`

func (s server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.route(r)(w, r) }

func (s server) route(r *http.Request) http.HandlerFunc {
	path, method := r.URL.Path, cmp.Or(peek(r).Method, r.Method)
	guarded := slices.Contains(s.guarded, method) || slices.Contains(s.guarded, "*") || s.oauth && s.guarded == nil
	refused := guarded && r.Header.Get("Authorization") != "Bearer "+goodToken
	switch {
	case s.on[path] != nil:
		return s.on[path]
	case s.oauth && path == resourcePath+"/mcp":
		return resourceDocument(s.resource)
	case s.oauth && path == oauthPath:
		return issuerDocument(s.issuer)
	case path != "/mcp":
		return http.NotFound
	case s.on[method] != nil:
		return s.on[method]
	case r.Header.Get("Origin") != "":
		return answer(403, "")
	case r.Method != http.MethodPost:
		return answer(405, "")
	case refused && s.oauth:
		return answer(401, "", "WWW-Authenticate", `Bearer realm="a \"resource_metadata=x\", b", Resource_Metadata="SELF`+resourcePath+`/mcp"`)
	case refused:
		return answer(401, "bad key "+r.Header.Get("Authorization"), "WWW-Authenticate", "Bearer")
	case method == "notifications/initialized":
		return answer(202, "")
	case method == "tools/list":
		return result(`{"tools":[` + cmp.Or(s.tools, goodTool) + `]}`)
	}
	return result(greetingJSON)
}

// watched fails the test on any request that could change something, or that takes the credential anywhere but to path.
func watched(t *testing.T, h http.Handler, path string) *httptest.Server {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		harmless := []string{"initialize", "notifications/initialized", "server/discover", "tools/list"}
		switch method := peek(r).Method; {
		case slices.Contains([]string{"/authorize", "/token", "/register"}, r.URL.Path),
			r.Method == http.MethodPost && !slices.Contains(harmless, method),
			r.Method == http.MethodDelete && r.Header.Get("Mcp-Session-Id") == "":
			t.Errorf("the doctor sent %s %s %s", r.Method, r.URL, method)
		case r.Header.Get("Authorization") != "" && r.URL.Path != path:
			t.Errorf("the credential went to %s", r.URL)
		}
		h.ServeHTTP(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	return s
}

// dialOnly connects to s, whatever the name, so that no test can reach anything else.
func dialOnly(s *httptest.Server) *http.Transport {
	transport := s.Client().Transport.(*http.Transport).Clone()
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, s.Listener.Addr().String())
	}
	return transport
}

// examine serves h as https://example.com, a name that httptest's certificate has.
func examine(t *testing.T, h http.Handler, path string, o Options) []Finding {
	t.Helper()
	bare, _, _ := strings.Cut(path, "?")
	s := watched(t, h, bare)
	s.StartTLS()
	o.Transport = dialOnly(s)
	return examineAt(t, "https://example.com"+path, o)
}

func examineAt(t *testing.T, address string, o Options) []Finding {
	t.Helper()
	findings, err := Examine(t.Context(), address, o)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		if (f.Remedy == "") != (f.Level == OK) {
			t.Errorf("every finding but an ok has a remedy: %v", f)
		}
	}
	return findings
}

// expect wants the findings that are not ok to match the patterns, one each and in order.
func expect(t *testing.T, findings []Finding, patterns ...string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		if f.Level != OK {
			got = append(got, fmt.Sprintf("%s %s: %s -> %s", f.Level, f.Check, f.Text, f.Remedy))
		}
	}
	if !slices.EqualFunc(got, patterns, func(line, pattern string) bool { return regexp.MustCompile(pattern).MatchString(line) }) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(patterns, "\n"))
	}
}
