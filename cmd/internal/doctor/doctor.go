// Package doctor probes an MCP server as a client would, and names what stops one
// from connecting. It calls no tool and registers nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// DefaultTimeout is how long a request may take, unless Options says otherwise.
const DefaultTimeout = 10 * time.Second

// Options may be left zero.
type Options struct {
	// Token is sent as a bearer token to the endpoint, and nowhere else.
	Token string
	// Timeout bounds each request, with its reply.
	Timeout time.Duration
	// Version is the doctor's own, as the server is told it.
	Version string
	// Transport defaults to http.DefaultTransport.
	Transport *http.Transport
}

// An exam is one run against one endpoint.
type exam struct {
	Options
	*report
	endpoint *url.URL
}

// Examine returns its findings in the order that a client would meet them. It fails
// only if its input is unusable or ctx ends: a fault of the server's is a finding.
func Examine(ctx context.Context, address string, o Options) ([]Finding, error) {
	endpoint, err := parseEndpoint(address)
	if err != nil {
		return nil, err
	}
	o.Token = strings.TrimPrefix(strings.TrimSpace(o.Token), "Bearer ")
	if !httpguts.ValidHeaderFieldValue(o.Token) {
		return nil, errors.New("RESTMCP_TOKEN cannot be sent in a header\n  hint: remove the line break or control character in it")
	}
	o.Timeout, o.Version = cmp.Or(o.Timeout, DefaultTimeout), cmp.Or(o.Version, "0")
	o.Transport = cmp.Or(o.Transport, http.DefaultTransport.(*http.Transport)).Clone()
	defer o.Transport.CloseIdleConnections()
	if o.Token != "" && endpoint.Scheme == "http" {
		o.Transport.Proxy = nil // A proxy could read the credential.
	}

	e := &exam{Options: o, report: newReport(o.Token, endpoint), endpoint: endpoint}
	e.run(ctx)
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return e.findings, nil
}

func (e *exam) run(ctx context.Context) {
	anonymous := e.visit(ctx, "")
	if !e.checkAddress(anonymous.initialize) {
		return
	}
	best := anonymous
	if e.Token != "" && !e.movesToTLS(anonymous.initialize) {
		best = e.visit(ctx, e.Token)
	}
	if !best.connected() && anonymous.challenge() == nil {
		e.explainNoHandshake(ctx, anonymous, best)
		return
	}
	hasOAuth := e.checkSignIn(ctx, anonymous, best)
	if !best.connected() && e.Token != "" {
		e.explainNoHandshake(ctx, anonymous, best)
		return
	}
	e.checkHandshakes(best)
	e.checkGet(best.get)
	e.checkOrigin(ctx)
	e.checkTools(best, hasOAuth)
}
