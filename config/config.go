// Package config reads config.yaml into a checked Config. Each field is the key
// of the same name; docs/config.md says what they mean.
package config

import (
	"encoding/json"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// A Config is a whole config file. Start from Load or Default, not from the zero value.
type Config struct {
	Server   Server   `yaml:"server"`
	Log      Log      `yaml:"log"`
	Protocol Protocol `yaml:"protocol"`
	API      API      `yaml:"api"`
	Tools    Tools    `yaml:"tools"`
	Auth     *Auth    `yaml:"auth"` // nil: Authorization passes if present, and the API decides
	Store    Store    `yaml:"store"`
	Policy   Policy   `yaml:"policy"`

	file      string
	positions map[string]position // by key, such as tools.rules[0].match
}

// Server is how the endpoint listens and presents itself.
type Server struct {
	Listen         string         `yaml:"listen"`
	PublicURL      string         `yaml:"public_url"`
	Name           string         `yaml:"name"`
	Title          string         `yaml:"title"`
	Version        string         `yaml:"version"`
	Instructions   string         `yaml:"instructions"`
	Links          Links          `yaml:"links"`
	Origins        []string       `yaml:"origins"`
	CORS           bool           `yaml:"cors"`
	TrustedProxies []netip.Prefix `yaml:"trusted_proxies"`
	TLS            ServerTLS      `yaml:"tls"`
	MaxRequest     Size           `yaml:"max_request"`
	MaxInFlight    int            `yaml:"max_in_flight"`
	ConnectPage    bool           `yaml:"connect_page"`
	AdminListen    string         `yaml:"admin_listen"`
}

// ServerTLS is the paths of the endpoint's certificate and key, in PEM.
type ServerTLS struct {
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

// Links are the operator's own pages.
type Links struct {
	Docs    string `yaml:"docs"`
	Privacy string `yaml:"privacy"`
	Terms   string `yaml:"terms"`
}

// Log is what is logged, and how.
type Log struct {
	Level  string `yaml:"level"`
	Format string `yaml:"format"`
	Audit  bool   `yaml:"audit"`
}

// Protocol is which versions of MCP are spoken, and how strictly.
type Protocol struct {
	Versions      []string      `yaml:"versions"`
	Unmarked      string        `yaml:"unmarked"`
	Strict        bool          `yaml:"strict"`
	ProgressEvery time.Duration `yaml:"progress_every"`
}

// API is the REST API and its description.
type API struct {
	OpenAPI        string            `yaml:"openapi"`
	OpenAPIHeaders map[string]string `yaml:"openapi_headers"`
	Refresh        time.Duration     `yaml:"refresh"`
	Overlays       []string          `yaml:"overlays"`
	BaseURL        string            `yaml:"base_url"`
	Headers        map[string]string `yaml:"headers"`
	ForwardHeaders []string          `yaml:"forward_headers"`
	ReplyHeaders   []string          `yaml:"reply_headers"`
	Timeout        time.Duration     `yaml:"timeout"`
	MaxReply       Size              `yaml:"max_reply"`
	TLS            APITLS            `yaml:"tls"`
	Error          APIError          `yaml:"error"`
}

// APITLS is the paths of whom to trust, and of the certificate and key to show the API, in PEM.
type APITLS struct {
	CA   string `yaml:"ca"`
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

// APIError is how to read an API's errors.
type APIError struct {
	When    *Query `yaml:"when"`
	Message *Query `yaml:"message"`
}

// Tools is which operations become tools, and how they are offered.
type Tools struct {
	Mode       string     `yaml:"mode"`
	Include    []Selector `yaml:"include"`
	Exclude    []Selector `yaml:"exclude"`
	ReadOnly   bool       `yaml:"read_only"`
	MaxResult  Size       `yaml:"max_result"`
	StatusTool string     `yaml:"status_tool"`
	Rules      []Rule     `yaml:"rules"`
}

// A Selector picks operations. Every field that is set must match, and in a
// list any entry may. "*" stands for any run of characters.
type Selector struct {
	Operation  []string `yaml:"operation"` // the operationId, or the tool's default name
	Tag        []string `yaml:"tag"`
	Method     []string `yaml:"method"`
	Path       []string `yaml:"path"`
	Writes     *bool    `yaml:"writes"`
	Deprecated *bool    `yaml:"deprecated"`
}

// A Rule changes the tools that it matches. A zero field changes nothing.
type Rule struct {
	Match       []Selector          `yaml:"match"`
	Name        string              `yaml:"name"`
	Title       string              `yaml:"title"`
	Description string              `yaml:"description"`
	ReadOnly    *bool               `yaml:"read_only"`
	Destructive *bool               `yaml:"destructive"`
	Idempotent  *bool               `yaml:"idempotent"`
	OpenWorld   *bool               `yaml:"open_world"`
	Pin         *bool               `yaml:"pin"`
	Anonymous   *bool               `yaml:"anonymous"`
	Scopes      []string            `yaml:"scopes"`
	Timeout     time.Duration       `yaml:"timeout"`
	BaseURL     string              `yaml:"base_url"`
	Headers     map[string]string   `yaml:"headers"`
	Validate    *bool               `yaml:"validate"`
	Arguments   map[string]Argument `yaml:"arguments"`
	Result      *Query              `yaml:"result"`
	Progress    Text                `yaml:"progress"`
	DetachAfter time.Duration       `yaml:"detach_after"`
	Running     *Query              `yaml:"running"`
}

// An Argument is what a Rule changes about one argument.
type Argument struct {
	Name        string          `yaml:"name"`
	Description string          `yaml:"description"`
	Schema      json.RawMessage `yaml:"schema"`
	Fixed       json.RawMessage `yaml:"fixed"`
	Hidden      *bool           `yaml:"hidden"`
	From        *Query          `yaml:"from"`
	Encode      string          `yaml:"encode"`
}

// Auth is how callers prove who they are.
type Auth struct {
	Open     string    `yaml:"open"` // "" for the default
	Subject  *Query    `yaml:"subject"`
	Hint     Text      `yaml:"hint"`
	APIKey   *APIKey   `yaml:"api_key"`
	Identify *Identify `yaml:"identify"`
	OAuth    *OAuth    `yaml:"oauth"`
}

// APIKey is where callers put the API's own key, and where the API wants it.
type APIKey struct {
	Header string `yaml:"header"`
	Prefix string `yaml:"prefix"`
	SendAs SendAs `yaml:"send_as"`
}

// SendAs is where a key goes, whatever the description says.
type SendAs struct {
	Header string `yaml:"header"`
	Query  string `yaml:"query"`
	Cookie string `yaml:"cookie"`
	Format string `yaml:"format"`
}

// Identify is the operation that says who a credential belongs to.
type Identify struct {
	Operation string        `yaml:"operation"`
	Arguments *Query        `yaml:"arguments"`
	Cache     time.Duration `yaml:"cache"`
}

var protocolVersions = []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"}

// Default returns the Config of an empty file. It lacks only API.OpenAPI.
func Default() *Config {
	return &Config{
		Server:   Server{Listen: "127.0.0.1:8400", MaxRequest: 8 << 20, MaxInFlight: 4096, ConnectPage: true},
		Log:      Log{Level: "info", Format: "auto", Audit: true},
		Protocol: Protocol{Versions: slices.Clone(protocolVersions), Unmarked: "legacy", ProgressEvery: 10 * time.Second},
		API: API{
			ReplyHeaders: []string{"Link", "Location", "Retry-After", "X-Total-Count", "X-Next-Page"},
			Timeout:      time.Minute,
			MaxReply:     16 << 20,
		},
		Tools:  Tools{Mode: "auto", MaxResult: 64 << 10, StatusTool: "call_status"},
		Policy: Policy{OverLimit: "result", TimeZone: "UTC"},
	}
}

// A section that may be absent gets its defaults when the file first names it.
type defaulter interface{ setDefaults() }

func (i *Identify) setDefaults() { i.Cache = time.Minute }

// Detaches reports whether a rule hands long calls back.
func (c *Config) Detaches() bool {
	return slices.ContainsFunc(c.Tools.Rules, func(r Rule) bool { return r.DetachAfter > 0 })
}

func (c *Config) needsStore() bool { return c.SignIn() != nil || c.Detaches() || len(c.Store.Keys) > 0 }

// Endpoint returns PublicURL or, if that is unset, the URL that Listen implies.
func (s Server) Endpoint() string {
	if s.PublicURL != "" {
		return s.PublicURL
	}
	host, port, _ := net.SplitHostPort(s.Listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	endpoint := url.URL{Scheme: "http", Host: net.JoinHostPort(host, port), Path: "/mcp"}
	if s.TLS.Cert != "" {
		endpoint.Scheme = "https"
	}
	return endpoint.String()
}
