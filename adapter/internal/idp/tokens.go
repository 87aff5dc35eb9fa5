package idp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// A Token is what the server's token endpoint gave.
type Token struct {
	Access, Refresh, ID string
	Lifetime            time.Duration // 0 if it did not say
	Scopes              []string      // nil if it did not say
}

// authStyle is always settled: left to itself, x/oauth2 posts a failed request twice.
func (s *Server) authStyle(m *Metadata) oauth2.AuthStyle {
	onlyPost := slices.Contains(m.AuthMethods, "client_secret_post") && !slices.Contains(m.AuthMethods, "client_secret_basic")
	if s.AuthStyle == "post" || s.AuthStyle == "" && onlyPost || s.ClientSecret == "" {
		return oauth2.AuthStyleInParams
	}
	return oauth2.AuthStyleInHeader
}

func (s *Server) config(ctx context.Context, redirect string) (context.Context, *oauth2.Config, error) {
	m, err := s.Metadata(ctx)
	if err != nil {
		return nil, nil, err
	}
	return context.WithValue(ctx, oauth2.HTTPClient, s.client), &oauth2.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, RedirectURL: redirect,
		Endpoint: oauth2.Endpoint{AuthURL: m.Authorization, TokenURL: m.Token, AuthStyle: s.authStyle(m)},
	}, nil
}

// A Leg is one trip of a browser to the server and back.
type Leg struct {
	Redirect, State, Verifier, Nonce string
	Scopes                           []string
}

// AuthorizationURL returns where to send the browser.
func (s *Server) AuthorizationURL(ctx context.Context, leg Leg) (string, error) {
	_, config, err := s.config(ctx, leg.Redirect)
	if err != nil {
		return "", err
	}
	config.Scopes = leg.Scopes
	return config.AuthCodeURL(leg.State, oauth2.S256ChallengeOption(leg.Verifier), oauth2.SetAuthURLParam("nonce", leg.Nonce)), nil
}

// Redeem trades the code that the browser brought back.
func (s *Server) Redeem(ctx context.Context, leg Leg, code string) (Token, error) {
	ctx, config, err := s.config(ctx, leg.Redirect)
	if err != nil {
		return Token{}, err
	}
	return tokenOf(config.Exchange(ctx, code, oauth2.VerifierOption(leg.Verifier)))
}

// Refresh trades a refresh token. It names the scopes only when Entra, which leaves the
// token unspent, has refused it for want of them: Salesforce refuses a refresh that has any.
func (s *Server) Refresh(ctx context.Context, refreshToken string, scopes []string) (Token, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout) // for both requests: the caller holds a lease
	defer cancel()
	ctx, config, err := s.config(ctx, "")
	if err != nil {
		return Token{}, err
	}
	token, err := config.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && strings.HasPrefix(refusal.ErrorDescription, "AADSTS90009:") {
		token, err = askFor(ctx, config, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}, "scope": {strings.Join(scopes, " ")}})
	}
	return tokenOf(token, err)
}

// Exchange asks for a token by the grant_type in parameters.
func (s *Server) Exchange(ctx context.Context, parameters url.Values) (Token, error) {
	ctx, config, err := s.config(ctx, "")
	if err != nil {
		return Token{}, err
	}
	// RFC 8693 has invalid_request for a subject token that is not accepted.
	token, err := askFor(ctx, config, parameters)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == "invalid_request" {
		return Token{}, &Invalid{"its issuer would not exchange it (" + refusal.ErrorCode + ")"}
	}
	return tokenOf(token, err)
}

// askFor posts any grant: only clientcredentials lets its parameters be chosen.
func askFor(ctx context.Context, config *oauth2.Config, parameters url.Values) (*oauth2.Token, error) {
	grant := clientcredentials.Config{
		ClientID: config.ClientID, ClientSecret: config.ClientSecret, EndpointParams: parameters,
		TokenURL: config.Endpoint.TokenURL, AuthStyle: config.Endpoint.AuthStyle,
	}
	return grant.Token(ctx)
}

var errorCode = regexp.MustCompile(`^[a-z_]{1,40}$`)

// tokenOf never passes on x/oauth2's error, which can hold the server's whole reply.
func tokenOf(token *oauth2.Token, err error) (Token, error) {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		code, status := errorCode.FindString(refusal.ErrorCode), refusal.Response.StatusCode
		if isDeadToken(refusal) && status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
			return Token{}, &Invalid{"its issuer refused it (" + code + ")"}
		}
		return Token{}, fmt.Errorf("the token endpoint answered %d %s", status, code)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return Token{}, fmt.Errorf("%w: %w", ErrUnreachable, failed.Err)
	} else if err != nil {
		return Token{}, errors.New("the token endpoint's answer holds no token")
	}
	t := Token{Access: token.AccessToken, Refresh: token.RefreshToken}
	t.ID, _ = token.Extra("id_token").(string)
	if !token.Expiry.IsZero() {
		t.Lifetime = max(time.Millisecond, time.Until(token.Expiry))
	}
	// An empty scope grants nothing. But where the reply is a form, every absent member reads as empty.
	isForm := token.Extra("no such member") != nil
	if scope, given := token.Extra("scope").(string); scope != "" || given && !isForm {
		t.Scopes = append([]string{}, strings.FieldsFunc(scope, func(r rune) bool { return r == ' ' || r == ',' })...)
	}
	return t, nil
}

// isDeadToken tells a verdict on the token from a fault of our own client, such as
// a wrong secret. Providers have many codes for the first beside invalid_grant.
func isDeadToken(refusal *oauth2.RetrieveError) bool {
	switch description := strings.ToLower(refusal.ErrorDescription); refusal.ErrorCode {
	case "invalid_grant", "invalid_token", "bad_refresh_token", "invalid_refresh_token", "interaction_required":
		return true
	case "unauthorized_client", "invalid_request":
		return strings.Contains(description, "token") && !strings.Contains(description, "client")
	default:
		return false
	}
}

// Introspect asks about a token (RFC 7662), and returns its claims if it is active.
func (s *Server) Introspect(ctx context.Context, token string) (Claims, error) {
	m, err := s.Metadata(ctx)
	if err != nil {
		return nil, err
	}
	form, inHeader := url.Values{"token": {token}, "token_type_hint": {"access_token"}}, s.authStyle(m) == oauth2.AuthStyleInHeader
	if !inHeader {
		form.Set("client_id", s.ClientID)
		form.Set("client_secret", s.ClientSecret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.Introspection, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if inHeader {
		request.SetBasicAuth(url.QueryEscape(s.ClientID), url.QueryEscape(s.ClientSecret))
	}
	var claims Claims
	switch err := s.doJSON(request, &claims); {
	case err != nil:
		return nil, err
	case claims["active"] != true:
		return nil, &Invalid{"it has expired or was revoked"}
	case cmp.Or(claims.Text("iss"), m.Issuer) != m.Issuer:
		return nil, &Invalid{"it is from another issuer"}
	default:
		return claims, claims.CheckTimes(s.Now())
	}
}
