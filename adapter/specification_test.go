package adapter_test

import (
	"net/http"
	"net/url"
	"testing"
)

func TestForwardedAddressWithAPort(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Description: catsAndDogs, Config: "server: {trusted_proxies: [127.0.0.0/8, 10.0.0.0/8]}"})
	r.MustCall("cats", "{}", "X-Forwarded-For: 192.0.2.9, 192.0.2.1:5000, 10.0.0.1:80")
	r.MustCall("cats", "{}", "X-Forwarded-For: [2001:db8::1]:5000")
	r.MustCall("cats", "{}", "X-Forwarded-For: 2001:db8::2")
	contains(t, r.Log(), `"address":"192.0.2.1"`, `"address":"2001:db8::1"`, `"address":"2001:db8::2"`)
}

func TestOnlyTheNameHeaderTakesBase64(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Description: catsAndDogs})
	r.MustCall("cats", "{}", "Mcp-Name: =?base64?Y2F0cw==?=")
	equal(t, "code", r.Call("cats", "{}", "Mcp-Method: =?base64?dG9vbHMvY2FsbA==?=").Error.Code, -32020)
}

func TestResourceMetadataOfAPathWithASlash(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Description: accountAPI, Config: withSignIn("") + "server: {public_url: 'https://example.com/mcp/'}"})
	for _, path := range []string{"/mcp", "/mcp/"} {
		contains(t, r.Send(http.MethodGet, r.Origin()+"/.well-known/oauth-protected-resource"+path, "").Raw, `"resource":"https://example.com/mcp/"`)
	}
}

func TestUnknownParametersMayRepeat(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Description: accountAPI, Config: withSignIn(""), API: whoAmI})
	app, twice := r.NewApp(), url.Values{"audience": {"a", "b"}}
	r.MustCall("get_me", "{}", tokensOf(t, app.Redeem(app.Code("key-of-ana", twice), twice)).Bearer())
}

func TestAnotherSchemeGetsNoErrorCode(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Description: accountAPI, Config: withSignIn(""), API: whoAmI})
	a := r.Call("get_me", "{}", "Authorization: Basic YTpi")
	equal(t, "status", a.Status, http.StatusUnauthorized)
	lacks(t, a.Header.Get("Www-Authenticate"), "error=")
}
