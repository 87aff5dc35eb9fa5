package adapter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"

	"restmcp/adapter/internal/auth"
	"restmcp/adapter/internal/catalog"
	"restmcp/adapter/internal/idp"
	"restmcp/adapter/internal/mcp"
	"restmcp/policy"
)

// authenticate finds out who is calling, and whether they may.
func (x *exchange) authenticate() *mcp.Error {
	if err := x.ready(x.http.Context()); err != nil {
		return x.refusalFor(err)
	}
	if refusal := x.readCredential(); refusal != nil {
		return refusal
	}
	ctx, r := x.http.Context(), &x.request
	openHandshake := r.IsHandshake() && x.gate.OpensHandshake()
	var err error
	switch {
	case x.shown.Token != "":
		err = x.authenticateToken(ctx)
	case openHandshake, x.shown.IsZero() && r.IsListing() && x.gate.OpensLists():
		return nil
	case x.shown.IsZero() && (x.config.Auth == nil || r.Method == mcp.MethodCallTool && !r.IsNotification()):
		return nil // The API or the tool decides.
	case x.shown.IsZero():
		return x.unauthorized(needsCredential)
	default:
		err = x.authenticateKey(ctx)
	}
	if err != nil {
		return x.refusalFor(err)
	}
	if !x.policy.MayConnect(ctx, x.caller) {
		return mcp.Refused(http.StatusForbidden, "Your account may not use this server.")
	}
	return nil
}

func (x *exchange) readCredential() *mcp.Error {
	var problem string
	if x.shown, problem = x.gate.Read(x.http.Header); problem != "" {
		return x.unauthorized(problem)
	}
	x.key = x.shown.Key
	return nil
}

const needsCredential = "A credential is needed."

// named returns the caller with their subject, which only policy, runs and the audit log need.
func (x *exchange) named() policy.Caller {
	if x.caller.Credential != "" {
		return x.caller
	}
	c := &x.caller
	switch c.Anonymous = x.shown.IsZero(); {
	case x.token != nil:
		c.Credential = "grant:" + cmp.Or(x.token.Grant, fmt.Sprintf("%q %s", c.Subject, x.token.Client))
	case !x.shown.Key.IsZero():
		c.Credential = x.shown.Key.Subject()
	default:
		c.Credential = "address:" + auth.Network(x.address())
	}
	c.Subject = cmp.Or(c.Subject, c.Credential)
	return *c
}

// visible returns the tools that the caller may see and call.
func (x *exchange) visible() *catalog.Catalog {
	if x.catalog.ReadOnly != nil && !x.policy.MayWrite(x.http.Context(), x.named()) {
		return x.catalog.ReadOnly
	}
	return x.catalog
}

func (x *exchange) authenticateKey(ctx context.Context) (err error) {
	if x.config.Auth == nil {
		return nil
	}
	if problem := x.gate.Vet(x.key); problem != "" {
		return x.unauthorized(problem)
	}
	if x.identifier != nil {
		x.caller, err = x.identifier.Identify(ctx, x.inquiry())
	}
	return err
}

func (x *exchange) authenticateToken(ctx context.Context) (err error) {
	if x.token, err = x.checkToken(ctx, x.shown.Token, x.address()); err != nil {
		return err
	}
	x.caller = policy.Caller{Subject: x.token.Subject, Claims: x.token.Claims}
	if policy.Lacks(x.token.Scopes, x.catalog.BaseScopes) {
		return x.gate.InsufficientScope(x.neededScopes())
	}
	if x.identifier == nil {
		if x.caller.Subject == "" {
			x.caller.Subject, err = auth.SubjectOf(ctx, x.config.Auth, x.token.Namespace, x.token.Claims)
		}
		return err
	}

	if err := x.useCredential(x.token.Credential(ctx)); err != nil {
		return err
	}
	caller, err := x.identifier.Identify(ctx, x.inquiry())
	if isCondemned(err) {
		if x.token.CanRenew() {
			if err = x.renew(ctx); err != nil {
				return err
			}
		}
		caller, err = x.askAgain(ctx, err)
	}
	if rejection, ok := errors.AsType[*auth.Rejection](err); err == nil || ok && rejection.Unsure {
		x.token.Doubt(ctx, ok)
	}
	if err == nil {
		x.caller = caller
	}
	return err
}

// useCredential takes what a token's Source gave as the key for the API.
func (x *exchange) useCredential(credential string, err error) error {
	if err == nil {
		x.key = auth.KeyBehind(x.shown.Token, credential, !x.token.HoldsKey)
	}
	return err
}

// isCondemned reports whether identify's error is a sure verdict on the credential.
func isCondemned(err error) bool {
	rejection, ok := errors.AsType[*auth.Rejection](err)
	return ok && !rejection.Unsure
}

// renew replaces a credential that the API has refused, if that can be done.
func (x *exchange) renew(ctx context.Context) error {
	if x.token == nil || !x.token.CanRenew() {
		return nil
	}
	return x.useCredential(x.token.Renew(ctx))
}

// askAgain asks identify afresh, unless there is a rejection that stands already.
// A credential that is rejected for sure ends its grant.
func (x *exchange) askAgain(ctx context.Context, standing error) (caller policy.Caller, err error) {
	if err = standing; err == nil && x.identifier != nil {
		caller, err = x.identifier.Refresh(ctx, x.inquiry())
	}
	if x.token != nil && isCondemned(err) {
		x.token.End(ctx)
	}
	return caller, err
}

// afterUnauthorized decides what a 401 from the API to a tool's call means. It
// returns nil where identify finds the credential good: some endpoints answer 401 to a good one.
func (x *exchange) afterUnauthorized(ctx context.Context, message string) *mcp.Error {
	if x.key.IsZero() {
		return x.unauthorized(fmt.Sprintf("The API needs a credential: %s.", message))
	}
	rejection := &auth.Rejection{Message: message}
	var certain error
	if x.identifier == nil && (x.token == nil || !x.token.CanRenew()) {
		certain = rejection
	}
	if err := x.renew(ctx); err != nil {
		return x.refusalFor(err)
	}
	_, err := x.askAgain(ctx, certain)
	if isCondemned(err) || err == nil && x.identifier == nil {
		return x.refusalFor(rejection)
	}
	return nil
}

// refusalFor is the one place where a failure to authenticate gets its status.
// What is not a verdict on the credential is 503, so that no client throws a good one away.
func (x *exchange) refusalFor(err error) *mcp.Error {
	if refusal, ok := errors.AsType[*mcp.Error](err); ok {
		return refusal
	}
	if rejection, ok := errors.AsType[*auth.Rejection](err); ok {
		return x.unauthorized(fmt.Sprintf("The API refused the credential: %s.", rejection.Message))
	}
	if invalid, ok := errors.AsType[*idp.Invalid](err); ok {
		return x.unauthorized(fmt.Sprintf("The token is not accepted: %s.", invalid.Reason))
	}
	if limited, ok := errors.AsType[*auth.TooManyFailures](err); ok {
		return mcp.RetryLater(http.StatusTooManyRequests, int(math.Ceil(limited.RetryAfter.Seconds())), limited.Error())
	}
	x.logs.general.Warn("a caller could not be checked", "request_id", x.requestID(), "cause", x.redact(err.Error()))
	const retryAfter = 5
	return mcp.RetryLater(http.StatusServiceUnavailable, retryAfter, "Who you are, or what you may do, cannot be checked just now; try again shortly. Request id: "+x.requestID())
}

func (x *exchange) unauthorized(problem string) *mcp.Error {
	return x.gate.Unauthorized(x.http.Header, x.shown, x.neededScopes(), problem)
}

// neededScopes names all at once, so that one sign-in is enough for this request.
func (x *exchange) neededScopes() []string {
	tool := x.tool
	if tool == nil && x.request.Method == mcp.MethodCallTool && x.config.OAuth() != nil {
		tool = x.catalog.Named(x.request.Tool)
	}
	if tool != nil {
		return tool.Scopes
	}
	return x.catalog.BaseScopes
}

// authorize checks the caller against x.tool, which is nil for search and for an unknown tool.
func (x *exchange) authorize(target catalog.Target) *mcp.Error {
	switch {
	case x.token != nil && policy.Lacks(x.token.Scopes, x.neededScopes()):
		return x.gate.InsufficientScope(x.neededScopes())
	case !x.shown.IsZero(), x.config.Auth == nil, x.tool != nil && x.tool.Anonymous, x.tool == nil && !target.IsStatus && x.gate.OpensLists():
		return nil
	default:
		return x.unauthorized(needsCredential)
	}
}
