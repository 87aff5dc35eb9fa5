package adapter

import (
	"context"
	"errors"
	"fmt"

	"restmcp/adapter/internal/auth"
	"restmcp/adapter/internal/mcp"
	"restmcp/policy"
)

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
