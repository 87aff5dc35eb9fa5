package auth

import (
	"context"
	"crypto/sha256"
)

// Namespaces of subjects, so that no one from one source can pass for someone from another.
const (
	APIUser      = "user:"
	issuerUser   = "issuer:"
	ProviderUser = "provider:"
)

// A Token is an OAuth access token that has passed its checks, during one request.
type Token struct {
	Namespace string
	Subject   string // with its namespace, if it does not depend on identify
	Client    string
	Grant     string // the same for the tokens that follow this one, if that can be known
	Scopes    []string
	Claims    map[string]any
	// HoldsKey says that Source gives the API's own key, and not a token.
	HoldsKey bool
	Source
}

// A Source gives the credential that the API gets for a Token. An error is an
// *idp.Invalid if the Token is no good after all, and else an outage.
type Source interface {
	Credential(context.Context) (string, error)
	// CanRenew reports whether Renew can replace a credential that the API refuses.
	CanRenew() bool
	Renew(context.Context) (string, error)
	// End is told that the API rejects the credential for good.
	End(context.Context)
	// Doubt is told whether identify refused the credential without a sure verdict, or took it.
	Doubt(ctx context.Context, doubted bool)
}

type digest = [sha256.Size]byte
