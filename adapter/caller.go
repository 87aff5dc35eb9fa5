package adapter

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"

	"restmcp/adapter/internal/auth"
	"restmcp/adapter/internal/catalog"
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
	case x.token != nil && x.token.Grant != "":
		c.Credential = "grant:" + x.token.Grant
	case x.token != nil:
		c.Credential = "grant:" + strconv.Quote(c.Subject) + " " + x.token.Client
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
