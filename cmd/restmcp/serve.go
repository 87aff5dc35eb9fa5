package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"restmcp/adapter"
	"restmcp/config"
)

const (
	readTimeout = 30 * time.Second // for a request's headers and body
	idleTimeout = 2 * time.Minute
	drainTime   = 30 * time.Second
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Serve the API over MCP",
		Example: "  restmcp serve\n  restmcp serve --openapi openapi.yaml --base-url https://api.example.com",
		Args:    cobra.NoArgs,
	}
	source := addSourceFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := source.load(cmd)
		if err != nil {
			return err
		}
		return serve(cmd.Context(), c, func(s adapter.Summary) { printConnecting(cmd.OutOrStdout(), s) })
	}
	return cmd
}

// serve runs an adapter until ctx ends, and calls ready once it listens.
func serve(ctx context.Context, c *config.Config, ready func(adapter.Summary)) error {
	// The port opens only when the tools are ready, unless its number is needed to build them.
	var listener net.Listener
	var err error
	if strings.HasSuffix(c.Server.Listen, ":0") {
		if listener, err = listen(ctx, c.Server.Listen); err != nil {
			return err
		}
		defer listener.Close()
		c.Server.Listen = listener.Addr().String()
	}
	a, err := adapter.New(ctx, c, adapter.Options{})
	if err != nil {
		return err
	}
	defer a.Close()
	debug.FreeOSMemory() // Parsing a large description takes several times what serving it does.
	if listener == nil {
		if listener, err = listen(ctx, c.Server.Listen); err != nil {
			return err
		}
	}
	summary := a.Summary()
	for _, warning := range summary.Warnings {
		a.Logger().Warn(strings.ReplaceAll(warning, "\n  hint:", "; hint:"))
	}
	ready(summary)
	return run(ctx, listener, a, a.Logger())
}

func listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w\n  hint: choose another address with --listen", err)
	}
	return listener, nil
}

// run serves until ctx ends, and then lets the requests and runs in flight finish.
func run(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	server := &http.Server{
		Handler: handler, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	err := server.Shutdown(drain)
	if a, ok := handler.(*adapter.Adapter); ok && err == nil {
		err = a.Drain(drain)
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	log.Warn("calls were still running at shutdown")
	return server.Close()
}

func describeTools(s adapter.Summary) string {
	if s.Search {
		return count(s.Tools, "tool") + " through search"
	}
	return count(s.Tools, "tool")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
