package idp

import (
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
)

const (
	// KeyLifetime is how long a server's keys are used before they are fetched again.
	KeyLifetime = 10 * time.Minute
	// refetchPause keeps tokens with invented key ids from each costing a request.
	refetchPause = 10 * time.Second
)

// Algorithms are the signatures that are accepted: all asymmetric.
var Algorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

// A JWT is a signed token that is not verified yet.
type JWT struct {
	Type, KeyID string // from its header
	Unverified  Claims

	raw string
}

// ParseJWT reads a token. The error is an *Invalid.
func ParseJWT(raw string) (*JWT, error) {
	var algorithms []jose.SignatureAlgorithm
	for _, name := range Algorithms {
		algorithms = append(algorithms, jose.SignatureAlgorithm(name))
	}
	signed, err := jose.ParseSignedCompact(raw, algorithms)
	token := &JWT{raw: raw}
	if err != nil || json.Unmarshal(signed.UnsafePayloadWithoutVerification(), &token.Unverified) != nil {
		return nil, &Invalid{"it is not a JWT with an asymmetric signature"}
	}
	header := signed.Signatures[0].Protected
	token.Type, _ = header.ExtraHeaders[jose.HeaderType].(string)
	token.KeyID = header.KeyID
	return token, nil
}

// A KeySet is a JWKS document. Keys of kinds that are not known are skipped.
type KeySet struct {
	Keys []json.RawMessage `json:"keys"`
}

// Signing returns the keys that may have made a signature with this key id.
func (set KeySet) Signing(keyID string) []crypto.PublicKey {
	var keys []crypto.PublicKey
	for _, raw := range set.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" && (keyID == "" || key.KeyID == "" || key.KeyID == keyID) {
			keys = append(keys, key.Key)
		}
	}
	return keys
}

// Verify checks the signature, the issuer and the times, and returns the claims.
// The audience is left to the caller. The error is an *Invalid.
func (t *JWT) Verify(ctx context.Context, keys []crypto.PublicKey, issuer string, now time.Time) (Claims, error) {
	if t.Unverified.Text("iss") != issuer {
		return nil, &Invalid{"it is from another issuer"}
	}
	// go-oidc has no leeway and knows one audience, so those are checked here.
	verifier := oidc.NewVerifier(issuer, &oidc.StaticKeySet{PublicKeys: keys},
		&oidc.Config{SupportedSigningAlgs: Algorithms, SkipClientIDCheck: true, SkipExpiryCheck: true})
	if _, err := verifier.Verify(ctx, t.raw); err != nil {
		return nil, &Invalid{"its signature or its claims are not valid"}
	}
	if t.Unverified["exp"] == nil {
		return nil, &Invalid{"it has no expiry"}
	}
	return t.Unverified, t.Unverified.CheckTimes(now)
}

// Verify is JWT.Verify with the server's own keys and name.
func (s *Server) Verify(ctx context.Context, token *JWT) (Claims, error) {
	metadata, err := s.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	keys, err := s.signingKeys(ctx, metadata.Keys, token.KeyID)
	if err != nil {
		return nil, err
	}
	return token.Verify(ctx, keys, metadata.Issuer, s.Now())
}

// A keyCache stands in for go-oidc's, which never lets a key expire, fetches for
// every bad signature, and reports an outage as a bad token.
type keyCache struct {
	set       KeySet
	serial    int // counts the sets
	byID      map[string][]crypto.PublicKey
	expires   time.Time
	refetched time.Time // for an unknown key id
	err       error     // of the last fetch
}

// KeySerial returns a number that changes whenever the keys may have, or 0 if they are due to be fetched.
func (s *Server) KeySerial() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.Now().Before(s.keys.expires) {
		return 0
	}
	return s.keys.serial
}

func (s *Server) signingKeys(ctx context.Context, address, keyID string) ([]crypto.PublicKey, error) {
	if keys, settled, err := s.cachedKeys(keyID); settled {
		return keys, err
	}
	fetched, err, _ := s.fetching.Do("keys", func() (any, error) {
		var set KeySet
		err := errors.New("the issuer's metadata has no jwks_uri")
		if address != "" {
			err = s.getJSON(context.WithoutCancel(ctx), address, &set)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		now := s.Now()
		if now.Before(s.keys.expires) {
			s.keys.refetched = now
		}
		if s.keys.err = err; err == nil {
			s.keys.set, s.keys.byID, s.keys.expires = set, map[string][]crypto.PublicKey{}, now.Add(KeyLifetime)
			s.keys.serial++
		}
		return set, err
	})
	return fetched.(KeySet).Signing(keyID), err
}

// cachedKeys reports whether its answer stands without a fetch.
func (s *Server) cachedKeys(keyID string) (keys []crypto.PublicKey, settled bool, err error) {
	const maxIDs = 100
	s.mu.Lock()
	defer s.mu.Unlock()
	c, now := &s.keys, s.Now()
	if !now.Before(c.expires) {
		return nil, false, nil
	}
	if keys = c.byID[keyID]; keys == nil {
		keys = c.set.Signing(keyID)
	}
	if keys == nil {
		return nil, now.Sub(c.refetched) < refetchPause, c.err
	}
	if len(c.byID) < maxIDs {
		c.byID[keyID] = keys
	}
	return keys, true, nil
}
