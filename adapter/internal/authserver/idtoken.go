package authserver

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"net/http"
	"strings"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/labstack/echo/v4"

	"restmcp/adapter/internal/store"
)

// signingKey returns the key of all replicas, which the first to need it makes.
func (s *Server) signingKey(ctx context.Context) (jose.JSONWebKey, error) {
	const id, bits = "RS256", 2048
	found, err := s.signingKeys.Get(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		var made *rsa.PrivateKey
		if made, err = rsa.GenerateKey(rand.Reader, bits); err == nil {
			err = s.signingKeys.Insert(ctx, id, "", x509.MarshalPKCS1PrivateKey(made), store.Never)
		}
		if err == nil || errors.Is(err, store.ErrConflict) {
			found, err = s.signingKeys.Get(ctx, id)
		}
	}
	if err != nil {
		return jose.JSONWebKey{}, err
	}
	key, err := x509.ParsePKCS1PrivateKey(found.Value)
	if err != nil {
		return jose.JSONWebKey{}, err
	}
	return jose.JSONWebKey{Key: key, KeyID: digest(key.N.String()), Algorithm: string(jose.RS256), Use: "sig"}, nil
}

func (s *Server) jwks(c echo.Context) error {
	key, err := s.signingKey(contextOf(c))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
}

// nameOf returns a subject without its namespace.
func nameOf(subject string) string {
	_, name, _ := strings.Cut(subject, ":")
	return name
}

func (s *Server) idToken(ctx context.Context, g *grant, nonce string) (string, error) {
	key, err := s.signingKey(ctx)
	if err != nil {
		return "", err
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, (&jose.SignerOptions{}).WithType("JWT"))
	if err != nil {
		return "", err
	}
	now := s.Now()
	return jwt.Signed(signer).Claims(struct {
		jwt.Claims
		AuthTime int64  `json:"auth_time"`
		Nonce    string `json:"nonce,omitempty"`
	}{jwt.Claims{
		Issuer: s.Issuer(), Subject: nameOf(g.Subject), Audience: jwt.Audience{g.ClientID},
		IssuedAt: jwt.NewNumericDate(now), Expiry: jwt.NewNumericDate(now.Add(s.settings.AccessTTL)),
	}, g.Created.Unix(), nonce}).Serialize()
}
