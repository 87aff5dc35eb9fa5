package config

import "time"

// OAuth is sign-in for callers, through Issuer or SignIn.
type OAuth struct {
	Scopes []string `yaml:"scopes"`
	Issuer *Issuer  `yaml:"issuer"`
	SignIn *SignIn  `yaml:"sign_in"`
}

// Issuer is an outside authorization server.
type Issuer struct {
	URL          string   `yaml:"url"`
	Audiences    []string `yaml:"audiences"`
	TokenTypes   []string `yaml:"token_types"`
	Introspect   bool     `yaml:"introspect"`
	ClientID     string   `yaml:"client_id"`
	ClientSecret string   `yaml:"client_secret"`
	Send         string   `yaml:"send"`
	Target       Target   `yaml:"target"`
}

// Target is the token that the API gets in exchange for the caller's.
type Target struct {
	Audience string   `yaml:"audience"`
	Resource string   `yaml:"resource"`
	Scopes   []string `yaml:"scopes"`
}

// SignIn is the built-in authorization server.
type SignIn struct {
	With                 string        `yaml:"with"`
	Provider             Provider      `yaml:"provider"`
	Path                 string        `yaml:"path"`
	OwnHosts             []string      `yaml:"own_hosts"`
	Can                  []Text        `yaml:"can"`
	Never                []Text        `yaml:"never"`
	Clients              []Client      `yaml:"clients"`
	ExtraRedirects       []string      `yaml:"extra_redirects"`
	RegistrationsPerHour int           `yaml:"registrations_per_hour"`
	AccessTTL            time.Duration `yaml:"access_ttl"`
	IdleTTL              time.Duration `yaml:"idle_ttl"`
	RefreshGrace         time.Duration `yaml:"refresh_grace"`
}

// Provider is the API's own authorization server, at which people sign in.
type Provider struct {
	Issuer       string   `yaml:"issuer"`
	AuthURL      string   `yaml:"auth_url"`
	TokenURL     string   `yaml:"token_url"`
	ClientID     string   `yaml:"client_id"`
	ClientSecret string   `yaml:"client_secret"`
	Scopes       []string `yaml:"scopes"`
	AuthStyle    string   `yaml:"auth_style"`
}

// Client is an app that is registered ahead.
type Client struct {
	ID           string   `yaml:"id"`
	Name         string   `yaml:"name"`
	Secret       string   `yaml:"secret"`
	RedirectURIs []string `yaml:"redirect_uris"`
}

// Store is where grants, runs and counts are kept. With no URL there is none.
type Store struct {
	URL  string   `yaml:"url"`
	Keys []string `yaml:"keys"`
}

// DefaultOAuth returns the section auth.oauth as an empty one reads.
func DefaultOAuth() *OAuth { return &OAuth{Scopes: []string{"mcp"}} }

// DefaultSignIn returns the section auth.oauth.sign_in as an empty one reads.
func DefaultSignIn() *SignIn {
	return &SignIn{
		With:                 "api_key",
		ExtraRedirects:       []string{"cursor://anysphere.cursor-mcp/oauth/callback"},
		RegistrationsPerHour: 10,
		AccessTTL:            time.Hour,
		IdleTTL:              60 * 24 * time.Hour,
		RefreshGrace:         2 * time.Minute,
	}
}

func (o *OAuth) setDefaults()  { *o = *DefaultOAuth() }
func (i *Issuer) setDefaults() { *i = Issuer{TokenTypes: []string{"at+jwt"}, Send: "exchange"} }
func (s *SignIn) setDefaults() { *s = *DefaultSignIn() }

// OAuth returns auth.oauth, or nil.
func (c *Config) OAuth() *OAuth {
	if c.Auth == nil {
		return nil
	}
	return c.Auth.OAuth
}

// SignIn returns auth.oauth.sign_in, or nil.
func (c *Config) SignIn() *SignIn {
	if oauth := c.OAuth(); oauth != nil {
		return oauth.SignIn
	}
	return nil
}
