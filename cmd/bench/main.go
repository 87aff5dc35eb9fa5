// Bench measures restmcp beside a tuned httputil.ReverseProxy and an adapter on the
// official Go SDK. Each is a process of its own on loopback, the rounds are
// interleaved, and every reply is checked. It needs Linux.
//
//	go run ./cmd/bench                    # the comparison
//	go run ./cmd/bench -work scale        # reply sizes, tools, callers and slow calls
//	go run ./cmd/bench -work read -profile /tmp/profiles
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if role := os.Getenv(roleVariable); role != "" {
		err = serveRole(role, os.Args[1:])
	} else {
		err = run(ctx, os.Args[1:], os.Stdout)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// A bench is what the workloads of one run share.
type bench struct {
	options
	out    io.Writer
	folder string // temporary
	api    *process
	issuer *issuer
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	b := &bench{out: out}
	if b.options, err = parseOptions(args, out); err != nil || b.workloads == nil {
		return err
	}
	if _, err := cpuTime(os.Getpid()); err != nil {
		return err
	}
	if b.folder, err = os.MkdirTemp("", "restmcp-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.folder) }()
	if err := b.build(ctx); err != nil {
		return err
	}
	if b.issuer, err = startIssuer(); err != nil {
		return err
	}
	defer b.issuer.Close()
	if b.api, err = b.startRole(ctx, apiRole); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.api.stop()) }()

	fmt.Fprintf(out, "%s/%s, %d cores, %s. Medians of %d rounds; latency is taken on one connection.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), b.rounds)
	if b.profiles != "" {
		fmt.Fprintf(out, "restmcp runs from the library, not from its binary, and writes profiles to %s.\n", b.profiles)
	}
	for _, w := range b.workloads {
		fmt.Fprintf(out, "\n%s: %s\n", w.name, w.title)
		if err := w.run(ctx, b, w.name); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}
