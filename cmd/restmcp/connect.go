package main

import (
	"fmt"
	"io"
	"strings"

	"restmcp/adapter"
)

func printConnecting(out io.Writer, s adapter.Summary) {
	fmt.Fprintf(out, "Serving %s at %s\n\n", describeTools(s), s.Endpoint)
	if s.Issuer == "" {
		printKeySnippets(out, s)
		return
	}
	fmt.Fprintf(out, `Give a client that URL; it opens a browser to sign in.
Cursor, in .cursor/mcp.json:
  {"mcpServers": {%[1]q: {"url": %[2]q}}}
VS Code, in .vscode/mcp.json:
  {"servers": {%[1]q: {"type": "http", "url": %[2]q}}}
`, s.Name, s.Endpoint)
	if s.AppsPage != "" {
		fmt.Fprintln(out, "People disconnect apps at", s.AppsPage)
	}
}

func printKeySnippets(out io.Writer, s adapter.Summary) {
	name, value, _ := strings.Cut(s.KeyHeader, ": ")
	headers := func(key string) string {
		return fmt.Sprintf(`"headers": {%q: %q}`, name, strings.Replace(value, "KEY", key, 1))
	}
	fmt.Fprintf(out, `Each caller sends their own API key.
Cursor, in .cursor/mcp.json, with the key in the variable API_KEY:
  {"mcpServers": {%[1]q: {"url": %[2]q, %[3]s}}}
VS Code, in .vscode/mcp.json; it asks for the key:
  {"servers": {%[1]q: {"type": "http", "url": %[2]q, %[4]s}},
   "inputs": [{"id": "key", "type": "promptString", "description": "API key", "password": true}]}
`, s.Name, s.Endpoint, headers("${env:API_KEY}"), headers("${input:key}"))
}
