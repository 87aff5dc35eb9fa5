package main

import (
	"encoding/json"
	"os/exec"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestTheStdioSnippetConnects(t *testing.T) {
	t.Parallel()
	api := startEchoAPI(t)
	var snippet struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	printed := printedByConnect(t, "{", "cursor", "--stdio", "--config", writeConfig(t, "api: {openapi: %q}\nauth: {}", api.URL))
	if err := json.Unmarshal([]byte(printed), &snippet); err != nil {
		t.Fatal(err)
	}
	server := snippet.MCPServers["echo"]
	command := exec.Command(server.Command, server.Args...)
	command.Dir, command.Env = t.TempDir(), []string{"RESTMCP_TOKEN=abc"}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), &sdk.CommandTransport{Command: command}, nil)
	if err != nil {
		t.Fatal(err, printed)
	}
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "echo", Arguments: map[string]string{"text": "a"}})
	if err != nil {
		t.Fatal(err)
	}
	contains(t, result.Content[0].(*sdk.TextContent).Text, "text=a trace= key=10")
	if err := session.Close(); err != nil {
		t.Error("at the end of stdin: ", err)
	}
}
