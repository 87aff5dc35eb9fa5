package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"restmcp/adapter"
	"restmcp/cmd/internal/demo"
	"restmcp/config"
)

func newDemoCommand() *cobra.Command {
	c := config.Default()
	cmd := &cobra.Command{Use: "demo", Short: "Serve a small example shop, with nothing to set up", Args: cobra.NoArgs}
	cmd.Flags().StringVar(&c.Server.Listen, "listen", c.Server.Listen, "the `ADDRESS` to listen on")
	withOAuth := cmd.Flags().Bool("oauth", false, "add the OAuth sign-in, and an app to try it with")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		listener, err := listen(cmd.Context(), "127.0.0.1:0")
		if err != nil {
			return err
		}
		// The shop outlives the adapter's last calls.
		shopCtx, closeShop := context.WithCancel(context.WithoutCancel(cmd.Context()))
		defer closeShop()
		go func() { _ = run(shopCtx, listener, demo.NewShop(), slog.Default()) }() // If it fails, so does the adapter's start.

		c.API.OpenAPI = "http://" + listener.Addr().String() + demo.DescriptionPath
		c.Auth = &config.Auth{
			Hint:     config.Text{{Text: fmt.Sprintf("This demo's keys are %s and %s.", demo.ReadWriteKey, demo.ReadOnlyKey)}},
			Identify: &config.Identify{Operation: "getMe", Cache: time.Minute},
		}
		if *withOAuth {
			return serveDemoWithSignIn(cmd.Context(), c, cmd.OutOrStdout())
		}
		return serve(cmd.Context(), c, func(s adapter.Summary) { printDemo(cmd.OutOrStdout(), s, c.API.OpenAPI) })
	}
	return cmd
}

// serveDemoWithSignIn keeps the grants in a folder that lasts as long as the shop does.
func serveDemoWithSignIn(ctx context.Context, c *config.Config, out io.Writer) error {
	folder, err := os.MkdirTemp("", "restmcp-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	listener, err := listen(ctx, "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()

	c.Store.URL = "sqlite:" + filepath.Join(folder, "restmcp.db")
	c.Auth.APIKey, c.Auth.OAuth = &config.APIKey{}, config.DefaultOAuth()
	c.Auth.OAuth.SignIn = config.DefaultSignIn()
	c.Auth.OAuth.SignIn.Clients = []config.Client{{ID: demo.AssistantID, Name: "Demo Assistant", RedirectURIs: []string{demo.AssistantRedirect}}}
	return serve(ctx, c, func(s adapter.Summary) {
		address := listener.Addr().String()
		go func() { _ = run(ctx, listener, demo.NewAssistant(address, s.Endpoint, s.Issuer), slog.Default()) }()
		printDemo(out, s, c.API.OpenAPI)
		fmt.Fprintf(out, "To see the sign-in, open this in a browser: http://%s/\n\n", address)
	})
}

func printDemo(out io.Writer, s adapter.Summary, description string) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_products","arguments":{"per_page":2}}}`
	printConnecting(out, s)
	fmt.Fprintf(out, `
The API behind it is a tea shop, held in memory: %s
  read-write key: %s
  read-only key:  %s

Paste this in another terminal:

curl -s %s -H 'Authorization: Bearer %[2]s' -H 'Content-Type: application/json' -d '%[5]s'

`, description, demo.ReadWriteKey, demo.ReadOnlyKey, s.Endpoint, call)
}
