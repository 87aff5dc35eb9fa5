// Package adapter serves a REST API to AI assistants over MCP. An Adapter is an
// http.Handler, so any Go server can mount one.
package adapter

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"

	"restmcp/adapter/internal/auth"
	"restmcp/adapter/internal/authserver"
	"restmcp/adapter/internal/catalog"
	"restmcp/adapter/internal/idp"
	"restmcp/adapter/internal/mcp"
	"restmcp/adapter/internal/runs"
	"restmcp/adapter/internal/store"
	"restmcp/adapter/internal/upstream"
	"restmcp/config"
	"restmcp/openapi"
	"restmcp/policy"
)

// Version is the version of restmcp.
const Version = "0.1.0"

// Options are what a program, rather than the config file, decides.
type Options struct {
	// Logger gets all logs and audit lines. If nil they go to stderr, as the config's log section says.
	Logger *slog.Logger
	// DryRun leaves the store untouched. Such an Adapter tells what it would serve, but must not serve.
	DryRun bool

	now     func() time.Time
	network authserver.Network
}

// An Adapter serves the MCP endpoint and the health checks. It is safe for concurrent use.
type Adapter struct {
	router     *echo.Echo
	state      *snapshot
	stop       context.CancelFunc // ends the work in the background
	background sync.WaitGroup
}

// A snapshot is all that derives from the config and the description. It never
// changes, so a request needs no lock to read it.
type snapshot struct {
	config     *config.Config
	logs       logs
	origins    *originCheck
	wire       *mcp.Server
	gate       *auth.Gate
	identifier *auth.Identifier // nil without auth.identify
	catalog    *catalog.Catalog
	api        *upstream.Client
	policy     *policy.Policy
	runs       *runs.Book   // nil without a store
	store      *store.Store // nil if the config needs none
	*load
	warnings []string // beside the catalog's

	connectPages sync.Map // rendered on first use, by the text of auth.hint

	// With OAuth:
	checkToken    auth.TokenCheck
	outsideServer *idp.Server        // the issuer or the provider, if there is one
	signIn        *authserver.Server // the built-in one, if there is one
}

// A load is the work under way, which belongs to no one snapshot.
type load struct {
	inFlight atomic.Int64 // requests and runs
	detached sync.WaitGroup
}

// New reads the description and builds the tools. c must not change afterwards.
func New(ctx context.Context, c *config.Config, options Options) (*Adapter, error) {
	if options.now == nil {
		options.now = time.Now
	}
	state, err := newSnapshot(ctx, c, options)
	if err != nil {
		return nil, err
	}
	a := &Adapter{state: state}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	a.stop = stop
	if err = state.startPolicy(ctx, options); err == nil {
		err = state.startOAuth(ctx, options)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	a.router = a.newRouter(c.Server)
	if state.store != nil {
		a.background.Go(func() { state.sweep(background) })
	}
	return a, nil
}

func newSnapshot(ctx context.Context, c *config.Config, options Options) (*snapshot, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	source := openapi.Source{Location: c.API.OpenAPI, Header: http.Header{"User-Agent": {userAgent}}, Overlays: c.API.Overlays}
	for name, value := range c.API.OpenAPIHeaders {
		source.Header.Set(name, value)
	}
	description, err := openapi.Load(ctx, source)
	if err != nil {
		return nil, err
	}
	tools, err := catalog.Build(description, c, userAgent)
	if err != nil {
		return nil, err
	}

	s := &snapshot{
		config:  c,
		load:    &load{},
		logs:    newLogs(c.Log, options.Logger),
		origins: newOriginCheck(c.Server),
		gate:    auth.NewGate(c, tools.Name, authserver.TokenPrefix),
		catalog: tools,
		api:     upstream.NewClient(c),
	}
	s.wire = mcp.NewServer(mcp.Options{
		Versions:        slices.Clone(c.Protocol.Versions),
		UnmarkedModern:  c.Protocol.Unmarked == "modern",
		Strict:          c.Protocol.Strict,
		ProgressEvery:   c.Protocol.ProgressEvery,
		Info:            mcp.Info{Name: tools.Name, Title: tools.Title, Version: tools.Version, WebsiteURL: c.Server.Links.Docs},
		Instructions:    c.Server.Instructions,
		PublicHandshake: s.gate.OpensHandshake(),
		PublicLists:     s.gate.OpensLists() && c.Policy.MayWrite == nil,
	})
	if tools.Identify != nil {
		s.identifier = auth.NewIdentifier(c.Auth, tools.Identify.Placement, s.askIdentity)
	}
	return s, nil
}

// startPolicy opens the store, if there is one. Without it, counts are kept in memory.
func (s *snapshot) startPolicy(ctx context.Context, options Options) (err error) {
	counters := policy.InMemory(options.now)
	if c := s.config.Store; c.URL != "" && !options.DryRun {
		if s.store, err = store.Open(ctx, store.Options{URL: c.URL, Keys: c.Keys, Now: options.now}); err != nil {
			return err
		}
		counters, s.runs = s.store, runs.NewBook(s.store, options.now)
	}
	s.policy = policy.New(s.config.Policy, counters, options.now)
	return nil
}

// sweep tidies the store now and then, until ctx ends.
func (s *snapshot) sweep(ctx context.Context) {
	const interval = time.Minute
	for ticks := time.Tick(interval); ; {
		if err := s.store.Sweep(ctx); err != nil && ctx.Err() == nil {
			s.logs.general.Warn("the store could not be swept", "cause", err.Error())
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

const userAgent = "restmcp/" + Version

// ServeHTTP serves the path of server.public_url, /healthz and /readyz, and with OAuth
// the other paths of Summary.
func (a *Adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.router.ServeHTTP(w, r) }

// Drain waits until the calls that were handed back have ended, or ctx has. Stop serving first.
func (a *Adapter) Drain(ctx context.Context) error {
	ended := make(chan struct{})
	go func() { a.state.detached.Wait(); close(ended) }()
	select {
	case <-ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close releases the connections and the store. A run that Drain has not waited for is lost.
func (a *Adapter) Close() error {
	a.stop()
	a.background.Wait()
	s := a.state
	if s.signIn != nil {
		s.signIn.Drain()
	}
	s.api.Close()
	if s.outsideServer != nil {
		s.outsideServer.Close()
	}
	if s.store != nil {
		return s.store.Close()
	}
	return nil
}
