package config_test

import (
	"bytes"
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"restmcp/config"
)

// FuzzLoad holds that a file gives either a usable Config or mistakes that each have a position.
func FuzzLoad(f *testing.F) {
	examples, _ := filepath.Glob("../testdata/deployments/*/config.yaml")
	for _, path := range append(examples, "../config.yaml") {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	for _, seed := range []string{
		"server: {listen: 'localhost:1', max_request: 1.5MB, trusted_proxies: [10.0.0.0/8], origins: https}",
		"log: &a {level: '${UNSET:-info}'}\nprotocol: {<<: [*a], progress_every: 1d2h}",
		"tools: {rules: [{match: a, result: '.a[0]', arguments: {a: {fixed: [1.0, {b: ~}, &c True, *c]}, b: {schema: {}}}}]}",
		"auth: {hint: {en: a, ro: b}, identify: {operation: a}, oauth: {sign_in: {clients: [{id: a, redirect_uris: 'https://a.example/b'}]}}}",
		"auth: {hint: &a {en: *a}}\npolicy: &b {<<: *b}",
		"server: {listen: 'a b:1'}",
		"log: \xff",
	} {
		f.Add([]byte(smallest + seed))
	}
	path := filepath.Join(f.TempDir(), "config.yaml")
	positioned := regexp.MustCompile(`^` + regexp.QuoteMeta(path) + `:[1-9]\d*:[1-9]\d*: `)

	f.Fuzz(func(t *testing.T, data []byte) {
		if readsAFile(data) {
			t.Skip()
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := config.Load(path)
		if err == nil {
			checkUsable(t, c)
			return
		}
		mistakes := []error{err}
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			mistakes = joined.Unwrap()
		}
		for _, mistake := range mistakes {
			if !positioned.MatchString(mistake.Error()) {
				t.Errorf("no position: %v", mistake)
			}
		}
	})
}

// checkUsable checks what the adapter takes for granted.
func checkUsable(t *testing.T, c *config.Config) {
	if endpoint, err := url.Parse(c.Server.Endpoint()); err != nil || endpoint.Hostname() == "" {
		t.Errorf("the endpoint %q is no URL", c.Server.Endpoint())
	}
	for _, rule := range c.Tools.Rules {
		for _, argument := range rule.Arguments {
			for _, value := range []json.RawMessage{argument.Fixed, argument.Schema} {
				if value != nil && !json.Valid(value) {
					t.Errorf("not JSON: %s", value)
				}
			}
		}
	}
}

// readsAFile looks at parsed values, since escapes and UTF-16 can spell ${file: in many ways.
func readsAFile(data []byte) bool {
	var refers func(*yaml.Node) bool
	refers = func(node *yaml.Node) bool {
		return strings.Contains(node.Value, "${file:") || slices.ContainsFunc(node.Content, refers)
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return false
		}
		if refers(&document) {
			return true
		}
	}
}
