package main

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"restmcp/adapter"
	"restmcp/adapter/connect"
)

func newConnectCommand() *cobra.Command {
	clients := strings.Join(connect.Clients(), ", ")
	cmd := &cobra.Command{
		Use:       "connect CLIENT",
		Short:     "Print how to connect a client: " + clients,
		Example:   "  restmcp connect cursor\n  restmcp connect claude --stdio --openapi openapi.yaml",
		ValidArgs: connect.Clients(),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one client\n  hint: choose one of %s", clients)
			}
			_, err := connect.Server{}.Guide(args[0]) // A slip shows before the description is read.
			return err
		},
	}
	source := addSourceFlags(cmd)
	stdio := cmd.Flags().Bool("stdio", false, "have the client start restmcp itself, so that no server needs to run")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var command []string
		var err error
		if *stdio {
			if command, err = stdioCommand(cmd, source); err != nil {
				return err
			}
		}
		c, err := source.load(cmd)
		if err != nil {
			return err
		}
		a, err := adapter.New(cmd.Context(), c, adapter.Options{DryRun: true})
		if err != nil {
			return err
		}
		defer a.Close()
		server := a.Connection()
		server.Command = command
		guide, err := server.Guide(args[0])
		if err != nil {
			return err
		}
		printGuide(cmd.OutOrStdout(), guide)
		return nil
	}
	return cmd
}

// printGuide leaves what is to be pasted unindented, between empty lines, so that it is easy to cut out.
func printGuide(out io.Writer, g connect.Guide) {
	var paragraphs []string
	for _, obstacle := range g.Obstacles {
		paragraphs = append(paragraphs, obstacle.Text+"\nFirst add this to the config:", obstacle.Code)
	}
	for _, step := range g.Steps {
		if paragraphs = append(paragraphs, step.Text); step.Code != "" {
			paragraphs = append(paragraphs, step.Code)
		}
	}
	if g.Link != "" {
		paragraphs = append(paragraphs, "This link adds the same to "+g.Title+":", g.Link)
	}
	fmt.Fprintln(out, strings.Join(paragraphs, "\n\n"))
}

// stdioCommand returns the command line that serves the same source from any folder.
func stdioCommand(cmd *cobra.Command, source *sourceFlags) ([]string, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if strings.Contains(program, string(filepath.Separator)+"go-build") {
		printWarnings(cmd.ErrOrStderr(), []string{"this binary is a temporary one of go run\n  hint: go install it, and run connect again"})
	}
	configFile := source.config
	if source.openapi != "" && !cmd.Flags().Changed("config") {
		configFile = ""
	}
	command := []string{program, "stdio"}
	for _, flag := range []struct{ name, value string }{{"--config", configFile}, {"--openapi", source.openapi}, {"--base-url", source.baseURL}} {
		switch {
		case flag.value == "":
			continue
		case !webURL.MatchString(flag.value):
			if flag.value, err = filepath.Abs(flag.value); err != nil {
				return nil, err
			}
		case mayHoldCredential(flag.value):
			return nil, fmt.Errorf("%s seems to hold a credential, which a snippet must not\n  hint: move the URL to a config file, and give --config", flag.name)
		}
		command = append(command, flag.name, flag.value)
	}
	return command, nil
}

var (
	webURL          = regexp.MustCompile(`(?i)^https?://`)
	secretParameter = regexp.MustCompile(`(?i)(^|[&;])[^=&;]*(key|token|secret|pass|pwd|sig|auth|cred|code|jwt|session)[^=&;]*=`)
)

func mayHoldCredential(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.User != nil || secretParameter.MatchString(u.RawQuery))
}

// printConnecting is the short form that serve prints: the two editors' snippets, a line each.
func printConnecting(out io.Writer, s adapter.Summary) {
	fmt.Fprintf(out, "Serving %s at %s\n\n", describeTools(s), s.Endpoint)
	server := connect.Server{Name: s.Name, URL: s.Endpoint, OAuth: s.Issuer != "", KeyHeader: s.KeyHeader}
	switch {
	case server.OAuth:
		fmt.Fprintln(out, "Give a client that URL; it opens a browser to sign in.")
	case server.KeyHeader != "":
		fmt.Fprintf(out, "Each caller sends their own API key. Cursor reads it from the variable %s; VS Code asks for it.\n", server.KeyVariable())
	}
	for _, client := range []string{"cursor", "vscode"} {
		guide, _ := server.Guide(client) // Both take any server.
		fmt.Fprintf(out, "%s\n  %s\n", guide.Steps[0].Text, onOneLine(guide.Steps[0].Code))
	}
	fmt.Fprintln(out, "For other clients, run restmcp connect CLIENT.")
	if s.ConnectPage != "" {
		fmt.Fprintln(out, "Install buttons, and a page to share, are at", s.ConnectPage)
	}
	if s.AppsPage != "" {
		fmt.Fprintln(out, "People disconnect apps at", s.AppsPage)
	}
}

var lineBreak = regexp.MustCompile(`\n *`)

func onOneLine(indentedJSON string) string {
	return lineBreak.ReplaceAllString(strings.ReplaceAll(indentedJSON, ",\n", ", \n"), "")
}
