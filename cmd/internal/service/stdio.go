package service

import (
	"context"
	"io"

	"restmcp/adapter"
	"restmcp/config"
)

// RunStdio serves one local user until in or ctx ends, and then lets calls finish.
func RunStdio(ctx context.Context, c *config.Config, in io.Reader, out io.Writer, credential string) error {
	return With(ctx, c, adapter.Options{}, func(a *adapter.Adapter) error {
		logWarnings(a, a.Summary())
		calls, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		ended := make(chan error, 1)
		go func() { ended <- a.ServeStdio(calls, in, out, credential) }()
		var err error
		select {
		case err = <-ended:
		case <-ctx.Done():
		}
		drain, endDrain := context.WithTimeout(calls, drainTime)
		defer endDrain()
		if a.Drain(drain) != nil {
			a.Logger().Warn("calls were still running at shutdown")
		}
		return err
	})
}
