package demo

import (
	"context"
	"html/template"
	"io"
	"net/http"
	"strings"

	"golang.org/x/oauth2"
)

// The assistant is registered ahead under these. On loopback it may take any port.
const (
	AssistantID       = "demo-assistant"
	AssistantRedirect = "http://127.0.0.1/callback"
)

// An assistant stands in for an MCP client, so that the sign-in can be tried with a browser alone.
type assistant struct {
	oauth2.Config
	endpoint, appsPage string
}

// NewAssistant returns a tiny app at address that signs in to an MCP endpoint and calls one tool.
func NewAssistant(address, endpoint, issuer string) http.Handler {
	a := &assistant{endpoint: endpoint, appsPage: issuer + "/oauth/apps", Config: oauth2.Config{
		ClientID: AssistantID, RedirectURL: "http://" + address + "/callback",
		Endpoint: oauth2.Endpoint{AuthURL: issuer + "/oauth/authorize", TokenURL: issuer + "/oauth/token", AuthStyle: oauth2.AuthStyleInParams},
	}}
	router := http.NewServeMux()
	router.HandleFunc("GET /{$}", a.start)
	router.HandleFunc("GET /callback", a.finish)
	return router
}

const verifierCookie = "demo_verifier"

func (a *assistant) start(w http.ResponseWriter, r *http.Request) {
	verifier := oauth2.GenerateVerifier()
	http.SetCookie(w, &http.Cookie{Name: verifierCookie, Value: verifier, Path: "/callback", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	http.Redirect(w, r, a.AuthCodeURL("", oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", a.endpoint)), http.StatusFound)
}

var outcomePage = template.Must(template.New("").Parse(`<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>Demo Assistant</title>
<body style="max-width: 36rem; margin: 3rem auto; padding: 0 1rem; font: 16px/1.5 system-ui">
<h1>Demo Assistant</h1>
{{if .Answer}}<p>Signed in. I hold a token and never saw your key. I called <code>get_me</code> with it, and the shop said:</p>
<pre style="white-space: pre-wrap; overflow-wrap: anywhere">{{.Answer}}</pre>
<p>You can <a href="{{.AppsPage}}">disconnect me</a>, or <a href="/">start again</a>.</p>
{{else}}<p>I was not let in. <a href="/">Start again</a>.</p>{{end}}
`))

func (a *assistant) finish(w http.ResponseWriter, r *http.Request) {
	var answer []byte
	if verifier, err := r.Cookie(verifierCookie); err == nil && r.FormValue("code") != "" {
		if answer, err = a.callTool(r.Context(), r.FormValue("code"), verifier.Value); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
	}
	_ = outcomePage.Execute(w, struct{ Answer, AppsPage string }{string(answer), a.appsPage})
}

func (a *assistant) callTool(ctx context.Context, code, verifier string) ([]byte, error) {
	token, err := a.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return nil, err
	}
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_me"}}`
	response, err := a.Client(ctx, token).Post(a.endpoint, "application/json", strings.NewReader(call))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}
