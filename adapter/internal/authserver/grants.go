package authserver

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"restmcp/adapter/internal/idp"
	"restmcp/adapter/internal/store"
)

// ErrEnded says that a token, or the grant behind it, is no good. Any other error is an outage.
var ErrEnded error = &idp.Invalid{Reason: "it has expired or was revoked"}

// A grant is one person's approval of one installation of an app.
type grant struct {
	ID          string     `json:"id"`
	Subject     string     `json:"subject"`
	Claims      idp.Claims `json:"claims,omitempty"`
	Credential  credential `json:"credential"`
	ClientID    string     `json:"client_id"`
	ClientName  string     `json:"client_name"`
	Destination string     `json:"destination"` // where its code went
	Scopes      []string   `json:"scopes"`
	Binding     binding    `json:"binding"`
	Created     time.Time  `json:"created"`
	LastUsed    time.Time  `json:"last_used"`
	// RefreshHash is of the one refresh token that is current. It is "" until the code is redeemed.
	RefreshHash string `json:"refresh_hash,omitempty"`
}

// A binding is what a grant was made for. Under any other, its credential would
// go somewhere that the person never agreed to.
type binding struct {
	Resource  string `json:"resource"`
	APIOrigin string `json:"api_origin"`
	Provider  string `json:"provider,omitempty"`
}

func (s *Server) binding() binding {
	p := s.settings.Provider
	return binding{canonical(s.resource), s.APIOrigin, strings.TrimSuffix(cmp.Or(p.TokenURL, p.Issuer), "/")}
}

// A tokenRecord is an access or a refresh token. It is worth nothing without its grant.
type tokenRecord struct {
	GrantID string   `json:"grant_id"`
	Scopes  []string `json:"scopes,omitempty"` // of an access token
}

func endedIfAbsent(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return ErrEnded
	}
	return err
}

func (s *Server) findGrant(ctx context.Context, id string) (grant, error) {
	found, err := s.grants.Get(ctx, id)
	if g := found.Value; err == nil && (g.Binding != s.binding() || hasPassed(g.LastUsed.Add(s.settings.IdleTTL), s.Now())) {
		return grant{}, ErrEnded
	}
	return found.Value, endedIfAbsent(err)
}

func (s *Server) markUsed(r *store.Record[grant]) {
	r.Value.LastUsed = s.Now()
	r.Expires = r.Value.LastUsed.Add(s.settings.IdleTTL)
}

// end deletes a grant, and with it the credential. It returns ErrEnded once that is done.
func (s *Server) end(ctx context.Context, g *grant, why string) error {
	_, err := s.grants.Take(context.WithoutCancel(ctx), g.ID)
	if err == nil {
		s.Audit(Event{Outcome: why, Subject: g.Subject, Client: g.ClientID})
		return ErrEnded
	}
	return endedIfAbsent(err)
}

// Access is what an access token stands for, during one request.
type Access struct {
	Subject, ClientID string
	Scopes            []string
	Claims            map[string]any
	IsToken           bool // the credential is the provider's token, not a key

	server *Server
	grant  grant
}

// Check looks up an access token and its grant. Nothing is cached, so that a
// revocation holds at once on every replica.
func (s *Server) Check(ctx context.Context, token string) (*Access, error) {
	found, err := s.access.Get(ctx, token)
	if err != nil {
		return nil, endedIfAbsent(err)
	}
	g, err := s.findGrant(ctx, found.Value.GrantID)
	if err != nil {
		return nil, err
	}
	const usesPerIdleTime = 20 // so that a call is seldom a write
	if s.Now().Sub(g.LastUsed) >= min(time.Minute, s.settings.IdleTTL/usesPerIdleTime) {
		_, _ = s.grants.Update(ctx, g.ID, func(r *store.Record[grant]) error { s.markUsed(r); return nil }) // The next call tries again.
	}
	claims := map[string]any{}
	maps.Copy(claims, g.Claims)
	claims["client_id"], claims["scope"] = g.ClientID, strings.Join(found.Value.Scopes, " ")
	if s.provider != nil {
		claims["provider_scope"] = strings.Join(g.Credential.Scopes, " ")
	}
	return &Access{
		Subject: g.Subject, ClientID: g.ClientID, Scopes: found.Value.Scopes, Claims: claims,
		IsToken: s.provider != nil, server: s, grant: g,
	}, nil
}

// Credential returns what the API gets.
func (a *Access) Credential(ctx context.Context) (string, error) {
	return a.keep(a.server.liveCredential(ctx, &a.grant))
}

// CanRenew reports whether a credential that the API refuses can be replaced.
func (a *Access) CanRenew() bool { return a.grant.Credential.RefreshToken != "" }

// Renew replaces the credential that Credential gave.
func (a *Access) Renew(ctx context.Context) (string, error) {
	return a.keep(a.server.renew(ctx, &a.grant))
}

func (a *Access) keep(c credential, err error) (string, error) {
	if err != nil {
		return "", err
	}
	a.grant.Credential = c
	return cmp.Or(c.Key, c.AccessToken), nil
}

// End ends the grant because the API rejects its credential.
func (a *Access) End(ctx context.Context) {
	_ = a.server.end(ctx, &a.grant, "credential_rejected") // If the store is down, the next call ends it.
}

// A Connection is a grant as people see it.
type Connection struct {
	ID, Subject, ClientID, ClientName, Destination string
	Scopes                                         []string
	Created, LastUsed                              time.Time
}

func connectionsOf(records []store.Record[grant]) []Connection {
	var all []Connection
	for _, r := range records {
		if g := r.Value; g.RefreshHash != "" {
			all = append(all, Connection{g.ID, g.Subject, g.ClientID, g.ClientName, g.Destination, g.Scopes, g.Created, g.LastUsed})
		}
	}
	slices.SortFunc(all, func(a, b Connection) int { return a.Created.Compare(b.Created) })
	return all
}

// Connections returns every grant in a store, oldest first.
func Connections(ctx context.Context, records *store.Store) ([]Connection, error) {
	all, err := newTables(records).grants.All(ctx)
	return connectionsOf(all), err
}

// Disconnect ends a grant in a store.
func Disconnect(ctx context.Context, records *store.Store, id string) error {
	return newTables(records).grants.Delete(ctx, id)
}
