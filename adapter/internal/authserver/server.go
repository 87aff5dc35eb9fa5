// Package authserver is the built-in OAuth 2.1 authorization server. A person
// approves an app and proves who they are to the API; the app gets opaque tokens,
// and the person's own credential stays here, sealed, for the calls it makes.
package authserver

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/labstack/echo/v4"
	"golang.org/x/sync/singleflight"

	"restmcp/adapter/internal/idp"
	"restmcp/adapter/internal/store"
	"restmcp/config"
)

// TokenPrefix starts every code and token that this server issues.
const TokenPrefix = "rmcp_"

// maxForm bounds a request's body, and its query.
const maxForm = 32 << 10

// Options are what a Server is told of the adapter around it.
type Options struct {
	Config      *config.Config
	Name, Title string   // of the MCP server
	Scopes      []string // all that a tool may need
	APIOrigins  []string // all that get a credential; at least one
	// Can says, for the consent page, what the tools let an app with these scopes do.
	Can func(scopes []string) []string
	// Identify returns the subject of whoever signs in. The error is a *Refusal
	// if they are turned away.
	Identify func(c echo.Context, proof Proof) (subject string, err error)
	// Address returns what counts as the caller's address for a limit.
	Address func(echo.Context) string
	Audit   func(Event)
	Log     *slog.Logger
	Now     func() time.Time
	Network Network
	// Authorities are those trusted for the provider, or nil for the system's.
	Authorities *x509.CertPool
}

// A Proof is what a person brings to sign in.
type Proof struct {
	Secret  string         // their API key, or their token from the provider
	IsToken bool           // which of the two
	Claims  map[string]any // all that is known without identify
	ForApp  bool           // false on the page of connected apps, which is open to anyone who can sign in
}

// A Refusal is why a person may not sign in, in words for them.
type Refusal struct {
	Status  int
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// An Event is a sign-in, a refusal of one or a revocation, for the audit log.
type Event struct{ Outcome, Subject, Client, Address string }

// A Server is safe for concurrent use. Any number may share a store.
type Server struct {
	Options
	*lasting
}

// lasting is what a Server shares with those that follow it at a reload.
type lasting struct {
	settings *config.SignIn
	resource *url.URL // the MCP endpoint
	origin   string
	prefix   string // of the issuer's path

	provider   *idp.Server // nil if people type a key
	documents  *documents
	readings   *lru.Cache[[sha256.Size]byte, *reading]
	refreshing singleflight.Group
	renewals   atomic.Int64 // under way
	tables
}

// tables are all that is stored. Their kinds are part of the store's format.
type tables struct {
	store        *store.Store
	clients      store.Table[client]
	transactions store.Table[transaction]
	legs         store.Table[leg]
	codes        store.Table[code]
	grants       store.Table[grant]
	access       store.Table[tokenRecord]
	refresh      store.Table[tokenRecord]
	successors   store.Table[string]
	leases       store.Table[time.Time]
	assertions   store.Table[bool]
	sessions     store.Table[string]
	signingKeys  store.Table[[]byte]
}

func newTables(s *store.Store) tables {
	return tables{
		store:        s,
		clients:      store.NewTable[client](s, "client"),
		transactions: store.NewTable[transaction](s, "transaction"),
		legs:         store.NewTable[leg](s, "leg"),
		codes:        store.NewTable[code](s, "code"),
		grants:       store.NewTable[grant](s, "grant"),
		access:       store.NewTable[tokenRecord](s, "access"),
		refresh:      store.NewTable[tokenRecord](s, "refresh"),
		successors:   store.NewTable[string](s, "successor"),
		leases:       store.NewTable[time.Time](s, "lease"),
		assertions:   store.NewTable[bool](s, "assertion"),
		sessions:     store.NewTable[string](s, "session"),
		signingKeys:  store.NewTable[[]byte](s, "signing_key"),
	}
}

// New returns a Server. With a nil store it can describe itself, but not serve.
func New(options Options, records *store.Store) *Server {
	s := &Server{Options: options, lasting: &lasting{settings: options.Config.SignIn(), tables: newTables(records)}}
	s.resource, _ = url.Parse(options.Config.Server.Endpoint()) // The config is checked.
	s.origin, s.prefix = originOf(s.resource), strings.TrimSuffix(s.settings.Path, "/")
	s.readings, _ = lru.New[[sha256.Size]byte, *reading](maxReadings) // It fails only for no size.
	s.documents = newDocuments(options.Network, options.Now)
	if p := s.settings.Provider; s.settings.With == "provider" {
		s.provider = idp.New(idp.Options{
			Issuer: p.Issuer, AuthURL: p.AuthURL, TokenURL: p.TokenURL,
			ClientID: p.ClientID, ClientSecret: p.ClientSecret, AuthStyle: p.AuthStyle, Authorities: options.Authorities, Now: options.Now,
		})
	}
	return s
}

// With returns the same Server under other options, whose auth.oauth and endpoint are unchanged.
func (s *Server) With(options Options) *Server { return &Server{Options: options, lasting: s.lasting} }

// Drain waits a while for renewals under way, whose tokens would be lost with the process.
func (s *Server) Drain() {
	for began := time.Now(); time.Since(began) < leaseLife; time.Sleep(leasePoll) {
		if s.renewals.Load() == 0 {
			return
		}
	}
}

// Provider returns the API's own authorization server, or nil.
func (s *Server) Provider() *idp.Server { return s.provider }

// Issuer returns the server's identifier.
func (s *Server) Issuer() string { return s.origin + s.prefix }

// URL returns the address of one of the routes under /oauth/.
func (s *Server) URL(route string) string { return s.origin + s.path(route) }

func (s *Server) path(route string) string { return s.prefix + "/oauth/" + route }

// A Route is one method of one path.
type Route struct {
	Method, Path string
	Handler      echo.HandlerFunc
	IsPage       bool // for people, rather than for programs
}

// Routes returns all that the server answers.
func (s *Server) Routes() []Route {
	routes := []Route{
		{http.MethodGet, "/.well-known/oauth-authorization-server" + s.prefix, s.endpoint(s.metadata), false},
		{http.MethodGet, "/.well-known/openid-configuration" + s.prefix, s.endpoint(s.metadata), false},
		{http.MethodGet, s.path("authorize"), s.page(s.authorize), true},
		{http.MethodPost, s.path("authorize"), s.page(s.decide), true},
		{http.MethodGet, s.path("callback"), s.page(s.callback), true},
		{http.MethodPost, s.path("token"), s.endpoint(s.token), false},
		{http.MethodPost, s.path("register"), s.endpoint(s.register), false},
		{http.MethodPost, s.path("revoke"), s.endpoint(s.revoke), false},
		{http.MethodGet, s.path("jwks"), s.endpoint(s.jwks), false},
		{http.MethodGet, s.path("apps"), s.page(s.showApps), true},
		{http.MethodPost, s.path("apps"), s.page(s.changeApps), true},
	}
	if s.prefix != "" { // OpenID Connect's own spelling
		routes = append(routes, Route{http.MethodGet, s.prefix + "/.well-known/openid-configuration", s.endpoint(s.metadata), false})
	}
	return routes
}

// An oauthError is an error of RFC 6749, in words that a person can read too.
type oauthError struct {
	status      int
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (e *oauthError) Error() string { return e.Description }

func badRequest(code, description string) *oauthError {
	return &oauthError{http.StatusBadRequest, code, description}
}

// explain passes on an oauthError. Any other error is an outage, which is logged and never told.
func (s *Server) explain(c echo.Context, err error) *oauthError {
	if known, ok := errors.AsType[*oauthError](err); ok {
		return known
	}
	s.Log.Warn("sign-in is unavailable", "path", c.Path(), "cause", err.Error())
	c.Response().Header().Set("Retry-After", "5")
	return &oauthError{http.StatusServiceUnavailable, "temporarily_unavailable", "Sign-in is not available just now. Try again in a moment."}
}

// endpoint makes a handler for programs, whose errors are JSON.
func (s *Server) endpoint(handle echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Header().Set("Cache-Control", "no-store")
		prepare(c)
		if err := handle(c); err != nil && !c.Response().Committed {
			failure := s.explain(c, err)
			return c.JSON(failure.status, failure)
		}
		return nil
	}
}

type addressKey struct{}

// prepare bounds a request's body, and notes its address for the audit log.
func prepare(c echo.Context) {
	r := c.Request()
	r.Body = http.MaxBytesReader(nil, r.Body, maxForm)
	c.SetRequest(r.WithContext(context.WithValue(r.Context(), addressKey{}, c.RealIP())))
}

func addressOf(ctx context.Context) string {
	address, _ := ctx.Value(addressKey{}).(string)
	return address
}

// singular are the parameters that must not be repeated. Those that mean nothing here are ignored (OAuth 2.1, 3.1).
var singular = strings.Fields(`client_assertion client_assertion_type client_id client_secret code code_challenge code_challenge_method
	code_verifier error grant_type iss nonce prompt redirect_uri refresh_token response_type scope state token
	api_key decision disconnect sign_out transaction`)

// parameters returns those of a GET's query or a POST's body.
func parameters(c echo.Context) (url.Values, error) {
	r := c.Request()
	if len(r.URL.RawQuery) > maxForm || r.ParseForm() != nil {
		return nil, badRequest("invalid_request", "The parameters are not form-encoded, or are over 32 KiB.")
	}
	values := r.Form
	if r.Method == http.MethodPost {
		values = r.PostForm
	}
	for _, name := range singular {
		if len(values[name]) > 1 {
			return nil, badRequest("invalid_request", "A parameter is given twice.")
		}
	}
	return values, nil
}

// limit counts one use by the caller's address, and refuses those past most in a window.
func (s *Server) limit(c echo.Context, what string, most int, window time.Duration) error {
	count, ends, err := s.store.Increment(contextOf(c), what, s.Address(c), window)
	if err != nil || count <= int64(most) {
		return err
	}
	wait := strconv.Itoa(int(math.Ceil(ends.Sub(s.Now()).Seconds())))
	c.Response().Header().Set("Retry-After", wait)
	s.audit(c, "rate_limited", "", "")
	return &oauthError{http.StatusTooManyRequests, "slow_down", "Too many " + what + " from this address. Try again in " + wait + " seconds."}
}

func (s *Server) audit(c echo.Context, outcome, subject, clientID string) {
	s.Audit(Event{Outcome: outcome, Subject: subject, Client: clientID, Address: c.RealIP()})
}

func contextOf(c echo.Context) context.Context { return c.Request().Context() }

// secret returns 256 random bits as text.
func secret() string {
	bits := make([]byte, 32)
	_, _ = rand.Read(bits) // It never fails.
	return base64.RawURLEncoding.EncodeToString(bits)
}
