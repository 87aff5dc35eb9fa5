package adapter_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func securedBy(security string) string {
	return describe(`
  /things: {get: {operationId: op, security: ` + security + `}}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: Basic}
    oauth: {type: oauth2}
    header: {type: apiKey, in: header, name: x-shop-key}
    cookie: {type: apiKey, in: cookie, name: sid}
    query: {type: apiKey, in: query, name: api_key}
`)
}

func basic(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }

func TestKeyPlacement(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ security, apiKey, shown, want string }{
		{"[]", "", "Authorization: token abc", "Authorization: token abc"},
		{"[{query: []}, {oauth: []}]", "", "Authorization: bearer abc", "Authorization: bearer abc"},
		{"[{query: []}, {cookie: []}, {header: []}]", "", "Authorization: Bearer abc", "X-Shop-Key: abc"},
		{"[{query: []}, {cookie: []}]", "", "Authorization: Bearer s%3Aa=; admin=1", "Cookie: sid=s%3Aa=%3B%20admin=1"},
		{"[{query: []}]", "", "Authorization: Bearer a&b=c", "?api_key=a%26b%3Dc"},
		{"[{basic: []}]", "", "Authorization: Bearer ann:pw", "Authorization: " + basic("ann:pw")},
		{"[{basic: []}]", "", "Authorization: Bearer sk_1", "Authorization: " + basic("sk_1:")},
		{"[{basic: []}]", "", "Authorization: " + basic("ann:pw"), "Authorization: " + basic("ann:pw")},
		{"[{basic: []}, {bearer: []}]", "", "Authorization: Bearer ann:pw", "Authorization: Bearer ann:pw"},
		{"[{bearer: []}]", "{header: X-Mine}", "X-Mine: abc", "Authorization: Bearer abc"},
		{"[{header: []}]", "{header: X-Mine}", "X-Mine: Bearer abc", "X-Shop-Key: abc"},
		{"[{bearer: []}]", "{send_as: {header: Authorization, format: 'token {key}'}}", "Authorization: Bearer abc", "Authorization: token abc"},
		{"[{bearer: []}]", "{send_as: {query: k}}", "Authorization: Bearer abc", "?k=abc"},
		{"[{header: []}]", "{send_as: {format: 'Key {key}'}}", "Authorization: Bearer abc", "X-Shop-Key: Key abc"},
		{"[{header: []}]", "", "X-Other: abc", ""},
	} {
		s := setup{Description: securedBy(c.security)}
		if c.apiKey != "" {
			s.Config = "auth: {api_key: " + c.apiKey + "}"
		}
		r := start(t, s)
		r.MustCall("op", "{}", "Authorization:", c.shown, "Cookie: theirs=1")
		got, places := r.Only(), []string{}
		for _, name := range []string{"Authorization", "X-Shop-Key", "X-Mine", "X-Other", "Cookie"} {
			if value := got.Header.Get(name); value != "" {
				places = append(places, name+": "+value)
			}
		}
		if got.URL.RawQuery != "" {
			places = append(places, "?"+got.URL.RawQuery)
		}
		equal(t, fmt.Sprint(c), strings.Join(places, " and "), c.want)
	}
}

func TestWhatIsOpen(t *testing.T) {
	t.Parallel()
	for auth, want := range map[string]string{
		"":                      "200 202 200 200",
		"auth: {}":              "200 202 401 401",
		"auth: {open: listing}": "200 202 200 401",
		"auth: {open: nothing}": "401 401 401 401",
	} {
		r := start(t, setup{Description: notesAPI, Config: auth})
		equal(t, auth, fmt.Sprint(
			r.Post(message("initialize", "")).Status,
			r.Post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`).Status,
			r.Post(message("tools/list", "")).Status,
			r.Post(message("tools/call", `"name":"list_notes"`), "Authorization: Bearer ").Status,
		), want)
	}
}

func TestChallenge(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Description: notesAPI, Config: `
server: {links: {terms: 'https://acme.example/terms'}}
auth: {hint: {en: Ask us., ro: Scrie-ne.}, api_key: {prefix: sk_}}`})
	none := r.Call("list_notes", "{}", "Authorization:", "Accept-Language: ro-RO,en;q=0.5")
	equal(t, "no key", fmt.Sprint(none.Status, none.Error.Code, " ", none.Header.Get("WWW-Authenticate")), `401 -32001 Bearer realm="test"`)
	contains(t, none.Raw, `"id":1`, "Authorization: Bearer KEY", "Scrie-ne.", "https://acme.example/terms")

	foreign := r.Call("list_notes", "{}")
	contains(t, foreign.Header.Get("WWW-Authenticate"), `error="invalid_token"`)
	contains(t, foreign.Error.Message, `"sk_"`, "Ask us.")
	lacks(t, foreign.Raw+r.Log(), testKey)
	equal(t, "requests", len(r.Received()), 0)
}

func TestUnexpandedKeyIsNeverForwarded(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Description: notesAPI})
	for _, variable := range []string{"${API_KEY}", "${env:API_KEY}", "${input:key}"} {
		a := r.Call("list_notes", "{}", "Authorization: Bearer "+variable)
		equal(t, variable, a.Status, 401)
		contains(t, a.Error.Message, "unexpanded", variable)
	}
	equal(t, "requests", len(r.Received()), 0)
}

var accountAPI = describe(`
  /me: {get: {operationId: getMe}}
  /things: {get: {operationId: op}}
`)

const withIdentify = "auth: {identify: {operation: getMe}}\ntools: {exclude: getMe}\n"

func paths(requests []received) string {
	var all []string
	for _, request := range requests {
		all = append(all, request.URL.Path)
	}
	return strings.Join(all, " ")
}

func TestIdentifyIsCachedByKeyAndForwardedHeaders(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Description: accountAPI, Config: withIdentify + "api: {forward_headers: [X-Org]}", API: replyJSON(200, `{"id":9007199254740993}`)})
	r.Post(message("initialize", ""), "Authorization: Bearer unchecked")
	r.MustCall("op", "{}")
	r.MustCall("op", "{}")
	equal(t, "one key", paths(r.Received()), "/me /things /things")
	r.MustCall("op", "{}", "Authorization: Bearer another")
	equal(t, "another key", paths(r.Received()), "/me /things")
	r.MustCall("op", "{}", "X-Org: 5", "X-Private: 1")
	for _, got := range r.Received() {
		equal(t, "forwarded to "+got.URL.Path, got.Header.Get("X-Org")+got.Header.Get("X-Private"), "5")
	}
	contains(t, r.Log(), `"subject":"user:9007199254740993"`)
	equal(t, "tools", r.Names(), "op")

	uncached := start(t, setup{Description: accountAPI, Config: "auth: {identify: {operation: get_me, cache: 0s}}", API: replyJSON(200, `{"sub":"a"}`)})
	uncached.MustCall("op", "{}")
	uncached.MustCall("op", "{}")
	equal(t, "no cache", paths(uncached.Received()), "/me /things /me /things")
}

func TestIdentifyFailures(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status     int
		body, says string
		want       int
	}{
		{401, `{"message":"key ` + testKey + ` has expired"}`, "key [redacted] has expired", 401},
		{403, `{"message":"suspended"}`, "suspended", 401},
		{200, `{"ok":false,"error":"invalid_auth"}`, "invalid_auth", 401},
		{429, `{}`, "try again", 503},
		{500, `{}`, "try again", 503},
		{200, `{"name":"no subject"}`, "try again", 503},
		{200, `{"id":""}`, "try again", 503},
		{200, `[]`, "try again", 503},
	} {
		r := start(t, setup{Description: accountAPI, Config: withIdentify + "api: {error: {when: .ok == false}}", API: replyJSON(c.status, c.body)})
		a := r.Call("op", "{}")
		equal(t, c.body, a.Status, c.want)
		contains(t, a.Error.Message, c.says)
		equal(t, "requests", paths(r.Received()), "/me")
		lacks(t, a.Raw+r.Log(), testKey)
	}
}

func TestIdentifyArgumentsFromBasicUser(t *testing.T) {
	t.Parallel()
	r := start(t, setup{
		Description: describe(`
  /accounts/{Sid}: {get: {operationId: account}}
security: [{basic: []}]
components: {securitySchemes: {basic: {type: http, scheme: basic}}}`),
		Config: "auth: {subject: .username, identify: {operation: account, arguments: '{Sid: .username}'}}",
	})
	r.RPC("tools/list", "", "Authorization: Bearer AC1:long-password")
	equal(t, "path", r.Only().URL.Path, "/accounts/AC1")
}

func TestFailedKeysAreLimitedByAddress(t *testing.T) {
	t.Parallel()
	api := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+testKey {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"id":1}`)
	}
	for proxies, elsewhere := range map[string]int{"[]": 429, "[127.0.0.1]": 401} {
		r := start(t, setup{Description: accountAPI, Config: withIdentify + "server: {trusted_proxies: " + proxies + "}", API: api})
		guess := func(i int, address string) answer {
			return r.Call("op", "{}", fmt.Sprint("Authorization: Bearer guess-", i), "X-Forwarded-For: "+address)
		}
		r.MustCall("op", "{}")
		for i := range 30 {
			equal(t, "a guess", guess(i, fmt.Sprintf("2001:db8::%d", i)).Status, 401)
		}
		limited := guess(30, "2001:db8::ffff")
		equal(t, "the 31st", fmt.Sprint(limited.Status, limited.Error.Code, limited.Header.Get("Retry-After") != ""), "429 -31000 true")
		equal(t, "another address, trusting "+proxies, guess(31, "192.0.2.1").Status, elsewhere)
		r.MustCall("op", "{}", "X-Forwarded-For: 2001:db8::1")
	}
}

func TestUnauthorizedFromTheAPI(t *testing.T) {
	t.Parallel()
	var revoked atomic.Bool
	api := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/me" || revoked.Load() {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"id":1}`)
	}
	equal(t, "without identify", start(t, setup{Description: accountAPI, API: api}).Call("op", "{}").Status, 401)

	r := start(t, setup{Description: accountAPI, Config: withIdentify, API: api})
	quirk := r.Call("op", "{}")
	equal(t, "with a good key", fmt.Sprint(quirk.Status, quirk.Result.IsError), "200 true")
	revoked.Store(true)
	equal(t, "with a revoked key", r.Call("op", "{}").Status, 401)
	equal(t, "the list afterwards", r.RPC("tools/list", "").Status, 401)
}

func TestEchoedKeyIsRedacted(t *testing.T) {
	t.Parallel()
	const key = "sk/Ab+cd 42=ü"
	ascii := strings.NewReplacer("/", `\/`, "+", `\u002B`, "ü", `\u00fc`)
	for _, echo := range []string{
		key, url.QueryEscape(key), url.PathEscape(key), url.QueryEscape(url.QueryEscape(key)),
		ascii.Replace(key), "sk%2fAb%2bcd%2042%3d%c3%bc",
	} {
		for _, mediaType := range []string{"application/json", "text/html", "application/pdf"} {
			r := start(t, setup{Description: notesAPI, API: func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", mediaType)
				w.Header().Set("Link", "<?k="+echo+">")
				fmt.Fprintf(w, `{"you":"<%s>"}`, echo)
			}})
			a := r.MustCall("list_notes", "{}", "Authorization: Bearer "+key)
			blob, _ := base64.StdEncoding.DecodeString(a.Result.Content[0].Resource.Blob)
			contains(t, a.Text()+string(blob), `"you":"<[redacted]>"`, "<?k=[redacted]>")
		}
	}
}

func TestEchoedBasicCredentialIsRedacted(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Description: securedBy("[{basic: []}]"), API: func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		fmt.Fprint(w, r.Header.Get("Authorization"), " and ", password)
	}})
	equal(t, "text", r.MustCall("op", "{}", "Authorization: Bearer anna:long-password").Text(), "Basic [redacted] and [redacted]")
}

func TestConcurrentCallersKeepTheirOwnKeys(t *testing.T) {
	t.Parallel()
	const callers, callsEach = 40, 30
	r := start(t, setup{
		Description: describe(`
  /me: {get: {operationId: getMe}}
  /orgs/{org}/notes/{id}: {get: {operationId: op}}`),
		Config: "auth: {identify: {operation: getMe}}\ntools: {rules: [{match: op, arguments: {org: {from: .id}}}]}",
		API: func(w http.ResponseWriter, r *http.Request) {
			caller := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer key-of-caller-")
			http.SetCookie(w, &http.Cookie{Name: "session", Value: caller})
			replyJSON(200, fmt.Sprintf(`{"id":%s,"path":%q,"cookie":%q}`, caller, r.URL.Path, r.Header.Get("Cookie")))(w, r)
		},
	})
	var wg sync.WaitGroup
	for n := range callers * callsEach {
		wg.Go(func() {
			caller := n % callers
			a := r.Call("op", fmt.Sprintf(`{"id":%d}`, n), fmt.Sprint("Authorization: Bearer key-of-caller-", caller))
			equal(t, "reply", a.Text(), fmt.Sprintf(`{"id":%d,"path":"/orgs/%[1]d/notes/%d","cookie":""}`, caller, n))
		})
	}
	wg.Wait()
	equal(t, "calls at the API", strings.Count(paths(r.Received()), "/notes/"), callers*callsEach)
}

func TestAuditLine(t *testing.T) {
	t.Parallel()
	r := start(t, setup{Description: securedBy("[{query: []}]"), Config: "auth: {}\ntools: {mode: search}"})
	r.MustCall("call_read_tool", `{"name":"op"}`, "User-Agent: editor/1")
	r.Call("op", `{"secret":"in the body"}`)
	r.Call("op", `{}`, "Authorization:")
	r.RPC("tools/list", "")

	var lines []string
	for text := range strings.Lines(r.Log()) {
		var line map[string]any
		if err := json.Unmarshal([]byte(text), &line); err != nil || line["request_id"] == "" || line["duration_ms"] == nil {
			t.Fatal(text, err)
		}
		lines = append(lines, fmt.Sprintf("%.4s %s %s %s %s %s", line["subject"], line["address"], line["tool"], line["method"], line["path"], line["outcome"]))
	}
	equal(t, "lines", strings.Join(lines, "\n"), "key: 127.0.0.1 op GET /things ok\nkey: 127.0.0.1 op GET  invalid_arguments\naddr 127.0.0.1 op   unauthorized")
	contains(t, r.Log(), `"client":"editor/1"`)
	lacks(t, r.Log(), testKey, "api_key", "in the body")

	quiet := start(t, setup{Description: notesAPI, Config: "log: {audit: false}"})
	quiet.MustCall("list_notes", "{}")
	equal(t, "log", quiet.Log(), "")
}

func TestNoSharedKeyThroughConfig(t *testing.T) {
	t.Parallel()
	for config, says := range map[string]string{
		"api: {headers: {X-Shop-Key: s3cret}}":                         "config.yaml:1:17: api.headers.X-Shop-Key",
		"tools: {rules: [{match: op, headers: {x-shop-key: s3cret}}]}": "no shared key",
		"api: {forward_headers: [X-Shop-Key]}":                         "is where the key goes",
	} {
		_, err := tryStart(t, setup{Description: securedBy("[{header: []}]"), Config: config})
		contains(t, fmt.Sprint(err), says)
		lacks(t, fmt.Sprint(err), "s3cret")
	}
}
