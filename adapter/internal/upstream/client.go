// Package upstream sends requests to the API and turns its replies into results.
package upstream

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"restmcp/adapter/internal/budget"
	"restmcp/config"
)

const (
	maxRedirects    = 5
	maxReplyHeaders = 1 << 20
	// idleTimeout is below the minute after which load balancers drop a
	// connection, since a write that meets a dead one is not retried.
	idleTimeout = 50 * time.Second
)

// A Client talks to the API. It keeps no cookies and no credentials.
type Client struct {
	transport *http.Transport
	api       config.API
	maxResult int
	closed    atomic.Bool
}

// NewClient returns a Client that keeps a connection for each call that may be in flight. secure may be nil.
func NewClient(c *config.Config, secure *tls.Config) *Client {
	// Go's HTTP/2 sends a request again when its stream is reset, even a write that arrived whole.
	protocols := &http.Protocols{}
	protocols.SetHTTP1(true)
	return &Client{
		api:       c.API,
		maxResult: int(c.Tools.MaxResult),
		transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			Protocols:              protocols,
			TLSClientConfig:        secure.Clone(),
			MaxIdleConnsPerHost:    c.Server.MaxInFlight,
			IdleConnTimeout:        idleTimeout,
			TLSHandshakeTimeout:    10 * time.Second,
			MaxResponseHeaderBytes: maxReplyHeaders,
		},
	}
}

// Close closes the idle connections, and those of later requests as they end.
func (c *Client) Close() {
	c.closed.Store(true)
	c.transport.CloseIdleConnections()
}

// A Credential is a caller's proof for the API.
type Credential interface {
	// Apply adds it to a request that does not have it yet.
	Apply(*http.Request)
	// Secrets are the texts that must not come back.
	Secrets() []string
}

// A Failure is a request that got no usable reply. Its message is for the model
// and tells nothing of the network; Cause is for the log.
type Failure struct {
	Message string
	Cause   string

	spent bool
}

func (f *Failure) Error() string { return f.Message }

// Is matches budget.ErrSpent for a reply that there was no room for.
func (f *Failure) Is(target error) bool { return f.spent && target == budget.ErrSpent }

// Send sends a request and reads the whole reply under a lease. The error is a *Failure.
func (c *Client) Send(request *http.Request, credential Credential, writes bool, lease *budget.Lease) (*Reply, error) {
	credential.Apply(request)
	if writes {
		forbidRetry(request)
	}
	response, err := c.transport.RoundTrip(request)
	for redirects := 0; err == nil && redirects < maxRedirects && !writes; redirects++ {
		next := redirected(request, response)
		if next == nil {
			break
		}
		_ = response.Body.Close()
		credential.Apply(next)
		request = next
		response, err = c.transport.RoundTrip(request)
	}
	var body []byte
	if err == nil {
		body, err = c.readBody(request, response, lease)
	}
	if c.closed.Load() {
		c.transport.CloseIdleConnections()
	}
	secrets := Secrets(credential.Secrets())
	if err != nil {
		return nil, &Failure{Message: c.explain(request.Context(), err, writes), Cause: secrets.Redact(err.Error()), spent: errors.Is(err, budget.ErrSpent)}
	}
	return c.newReply(response, body, secrets), nil
}

// forbidRetry keeps the transport from sending a request again after a lost
// connection. It would for one with an idempotency key, which it looks up by its
// canonical name, and for a GET whose body it can rewind.
func forbidRetry(request *http.Request) {
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values, ok := request.Header[name]; ok {
			delete(request.Header, name)
			request.Header[strings.ToLower(name)] = values
		}
	}
	switch request.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		request.GetBody = nil
		if request.Body == nil {
			request.Body = io.NopCloser(strings.NewReader(""))
		}
	}
}

// redirected returns the request that follows a redirect, or nil if it must not be followed.
func redirected(request *http.Request, response *http.Response) *http.Request {
	if !isRedirect(response.StatusCode) || request.Method != http.MethodGet && request.Method != http.MethodHead {
		return nil
	}
	location := response.Header.Get("Location")
	target, err := request.URL.Parse(location)
	if location == "" || err != nil || target.User != nil || target.Scheme != request.URL.Scheme || !strings.EqualFold(target.Host, request.URL.Host) {
		return nil
	}
	next := request.Clone(request.Context())
	next.URL = target
	if request.GetBody != nil {
		next.Body, _ = request.GetBody()
	}
	return next
}

func isRedirect(status int) bool { return status/100 == 3 && status != http.StatusNotModified }

func (c *Client) readBody(request *http.Request, response *http.Response, lease *budget.Lease) ([]byte, error) {
	defer response.Body.Close()
	switch length, limit := response.ContentLength, int64(c.api.MaxReply); {
	case request.Method == http.MethodHead || response.Body == http.NoBody:
		return nil, nil
	case response.StatusCode == http.StatusSwitchingProtocols:
		return nil, errors.New("the API switched to another protocol")
	case length > limit:
		return nil, budget.ErrTooLarge
	default:
		return lease.ReadReply(response.Body, length, limit)
	}
}

func (c *Client) explain(ctx context.Context, err error, writes bool) string {
	problem, advice := "The API could not be reached, or broke off its reply.", "Try again shortly."
	switch {
	case errors.Is(err, budget.ErrTooLarge):
		problem = fmt.Sprintf("The API's reply is larger than the limit of %s (max_reply).", c.api.MaxReply)
		advice = "Ask for less, with a filter or a smaller page."
	case errors.Is(err, budget.ErrSpent):
		problem = "The server is busy, and had no room for the API's reply."
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		problem = "The call timed out: the API did not answer in time."
	}
	if writes {
		advice = "The change may have been applied: check before you send it again."
	}
	return problem + " " + advice
}
