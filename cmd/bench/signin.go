package main

import (
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/oauth2"
)

const (
	clientID    = "bench"
	redirectURI = "http://127.0.0.1/callback" // never opened
)

var hiddenField = regexp.MustCompile(`<input type="hidden" name="([^"]*)" value="([^"]*)">`)

// signIn goes through the built-in sign-in as an app and a person would, and returns the access token.
func signIn(ctx context.Context, origin, key string) (string, error) {
	app := oauth2.Config{
		ClientID: clientID, RedirectURL: redirectURI,
		Endpoint: oauth2.Endpoint{AuthURL: origin + "/oauth/authorize", TokenURL: origin + "/oauth/token", AuthStyle: oauth2.AuthStyleInParams},
	}
	verifier := oauth2.GenerateVerifier()
	code, err := consent(ctx, origin, app.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)), key)
	if err != nil {
		return "", fmt.Errorf("signing in: %w", err)
	}
	token, err := app.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return "", fmt.Errorf("signing in: %w", err)
	}
	return token.AccessToken, nil
}

// consent types the key into the consent page, and returns the code.
func consent(ctx context.Context, origin, pageURL, key string) (string, error) {
	jar, _ := cookiejar.New(nil) // It never fails.
	browser := &http.Client{Jar: jar, Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	page, err := browser.Get(pageURL)
	if err != nil {
		return "", err
	}
	defer page.Body.Close()
	text, err := io.ReadAll(page.Body)
	if err != nil {
		return "", err
	}
	form := url.Values{"decision": {"allow"}, "api_key": {key}}
	for _, field := range hiddenField.FindAllStringSubmatch(string(text), -1) {
		form.Set(field[1], html.UnescapeString(field[2]))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, origin+"/oauth/authorize", strings.NewReader(form.Encode()))
	if err != nil {
		return "", err
	}
	request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Origin": {origin}}
	answer, err := browser.Do(request)
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	if back, err := answer.Location(); err == nil && back.Query().Has("code") {
		return back.Query().Get("code"), nil
	}
	return "", fmt.Errorf("no code: the consent page answered %s, and its form %s", page.Status, answer.Status)
}
