package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"restmcp/cmd/internal/demo"
)

func TestDoctor(t *testing.T) {
	t.Parallel()
	keyed := startCommand(t, `^curl -s (\S+)`, "demo")[1]
	withOAuth := startCommand(t, `^curl -s (\S+)`, "demo", "--oauth")[1]
	sdk := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		return mcp.NewServer(&mcp.Implementation{Name: "sdk", Version: "1"}, nil)
	}, nil))
	defer sdk.Close()
	for _, c := range []struct {
		url, token string
		exit       int
		want       string
	}{
		{keyed, "", 0, `takes only a key.*\n +hint: set RESTMCP_TOKEN.*\n\nok\n$`},
		{keyed, demo.ReadOnlyKey, 0, `server/discover: 2026-07-28.*listed, within every client's limits\n\nok\n$`},
		{withOAuth, "", 0, `\nok +PKCE.*\nok +client id.*\n\nok\n$`},
		{withOAuth, demo.ReadWriteKey, 0, `listed, within every client's limits\n\nok\n$`},
		{sdk.URL, "", 0, `\nok, with \d warnings\n$`},
		{keyed, "not-the-key", 1, `\nerror +handshake +the credential is refused.*\nfailed: 1 error\n$`},
		{keyed + "/v2", "", 1, `hint: use ` + keyed},
	} {
		doctor := exec.Command("restmcp", "doctor", c.url)
		doctor.Env = append(os.Environ(), "RESTMCP_TOKEN="+c.token)
		out, _ := doctor.CombinedOutput()
		if exit := doctor.ProcessState.ExitCode(); exit != c.exit || !regexp.MustCompile("(?s)"+c.want).Match(out) {
			t.Errorf("want exit %d and %s, got exit %d and\n%s", c.exit, c.want, exit, out)
		}
	}
}

func TestFoldWords(t *testing.T) {
	t.Parallel()
	if got := foldWords("use it at https://example.com/mcp now", 6); !slices.Equal(got, []string{"use it", "at", "https://example.com/mcp", "now"}) {
		t.Errorf("got %q", got)
	}
}
