package config_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"restmcp/config"
)

// editor returns a function that judges YAML by the schema, as an editor does.
func editor(t *testing.T) func(text string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(config.JSONSchema()))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("config.schema.json", document); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("config.schema.json")
	return func(text string) error {
		var root yaml.Node
		var value any
		if err := yaml.Unmarshal([]byte(text), &root); err != nil {
			t.Fatal(err)
		}
		datesAsText(&root)
		if err := root.Decode(&value); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(value)
	}
}

// datesAsText follows YAML 1.2, which editors use.
func datesAsText(node *yaml.Node) {
	if node.ShortTag() == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		datesAsText(child)
	}
}

func TestSchemaAcceptsTheExamples(t *testing.T) {
	validate := editor(t)
	inPage := regexp.MustCompile("(?s)```yaml\n(# (?:config|gitea|github).yaml\n.*?)```")
	for _, pattern := range []string{"../config.yaml", "../.release/config.yaml", "../testdata/deployments/*/config.yaml", "../docs/*.md"} {
		var examples []string
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if filepath.Ext(path) == ".yaml" {
				examples = append(examples, string(text))
			}
			for _, block := range inPage.FindAllStringSubmatch(string(text), -1) {
				examples = append(examples, block[1])
			}
		}
		if examples == nil {
			t.Errorf("no example in %s", pattern)
		}
		for _, example := range examples {
			if err := validate(example); err != nil {
				t.Errorf("%v\n%s", err, example)
			}
		}
	}
}

func TestSchemaAgreesWithLoad(t *testing.T) {
	validate := editor(t)
	t.Setenv("NUMBER", "300")
	for text, isValid := range map[string]bool{
		`server: {version: 1.0, origins: https, trusted_proxies: 10.0.0.0/8, cors: Yes, max_request: 1.5 mb}`:   true,
		`server: {max_in_flight: "${NUMBER}", max_request: "${NUMBER}KiB", cors: "${UNSET:-on}"}`:               true,
		`log: {level: "${UNSET:-warn}", format: null}`:                                                          true,
		"server:\nauth:\nstore:\ntools: {include: null, rules: null}":                                           true,
		`protocol: {versions: 2025-06-18, progress_every: 0}`:                                                   true,
		`protocol: {progress_every: 1d2h0.5s}`:                                                                  true,
		`tools: {include: getMe, exclude: [a, {tag: [b, 3], writes: true}]}`:                                    true,
		`tools: {rules: {match: "*", arguments: {a: {fixed: [1, {b: null}]}, c: null}}}`:                        true,
		"tools: {rules: [&a {match: a, pin: true}, {<<: *a, match: b}]}":                                        true,
		`auth: {hint: {en: Key, ro: Cheie}, api_key: null}`:                                                     true,
		`policy: {plans: {id: a}, limits: [{name: b, window: 1d, max: 3}, {name: c, window: 1m, max: {a: 1}}]}`: true,

		`sever: {}`:                                                 false,
		`server: {links: {doc: x}}`:                                 false,
		`server: {listen: [a]}`:                                     false,
		`server: {cors: maybe}`:                                     false,
		`server: {max_in_flight: many}`:                             false,
		`server: {max_request: large}`:                              false,
		`log: {level: loud}`:                                        false,
		`protocol: {versions: [2024-11-05]}`:                        false,
		`protocol: {progress_every: 10}`:                            false,
		`tools: {include: [{tags: a}]}`:                             false,
		`tools: {rules: [{match: a, arguments: {b: {fix: 1}}}]}`:    false,
		`tools: {rules: {match: a, arguments: {b: {encode: hex}}}}`: false,
		`auth: {hint: [a]}`:                                         false,
		`auth: {oauth: {sign_in: {provider: {auth_style: x}}}}`:     false,
	} {
		text = "api: {openapi: a.yaml}\n" + text
		_, loadErr := load(t, text)
		if schemaErr := validate(text); (loadErr == nil) != isValid || (schemaErr == nil) != isValid {
			t.Errorf("%s\nLoad: %v\nthe schema: %v", text, loadErr, schemaErr)
		}
	}
}
