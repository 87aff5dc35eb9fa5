package main

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestDoctor(t *testing.T) {
	t.Parallel()
	serve := func(h http.Handler) string {
		s := httptest.NewServer(h)
		t.Cleanup(s.Close)
		return s.URL + "/mcp"
	}
	sdk := func(stateless bool) http.Handler {
		s := mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, nil)
		s.AddTool(&mcp.Tool{Name: "brew", InputSchema: map[string]any{"type": "object"}}, nil)
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, &mcp.StreamableHTTPOptions{Stateless: stateless})
	}
	demo := startCommand(t, `^curl -s (\S+)`, "demo")[1]
	servers := []string{
		"DEMO=" + demo,
		"DEMO_OAUTH=" + startCommand(t, `^curl -s (\S+)`, "demo", "--oauth")[1],
		"SDK_STATEFUL=" + serve(sdk(false)),
		"SDK_STATELESS=" + serve(sdk(true)),
		"MOVED=" + serve(http.RedirectHandler(demo, http.StatusTemporaryRedirect)),
	}
	testscript.Run(t, testscript.Params{Dir: "testdata/doctor", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Vars = append(env.Vars, servers...)
		return nil
	}})
}

func TestFoldWords(t *testing.T) {
	t.Parallel()
	if got := foldWords("use it at https://example.com/mcp now", 6); !slices.Equal(got, []string{"use it", "at", "https://example.com/mcp", "now"}) {
		t.Errorf("got %q", got)
	}
}
