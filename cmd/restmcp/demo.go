package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"restmcp/adapter"
	"restmcp/cmd/internal/demo"
	"restmcp/config"
)

func newDemoCommand() *cobra.Command {
	c := config.Default()
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Serve a small example shop, with nothing to set up",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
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
				Hint:     config.Text{{Text: "The demo prints its two keys when it starts."}},
				Identify: &config.Identify{Operation: "getMe", Cache: time.Minute},
			}
			return serve(cmd.Context(), c, func(s adapter.Summary) { printDemo(cmd.OutOrStdout(), s, c.API.OpenAPI) })
		},
	}
	cmd.Flags().StringVar(&c.Server.Listen, "listen", c.Server.Listen, "the `ADDRESS` to listen on")
	return cmd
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
