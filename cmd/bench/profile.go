package main

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"

	"restmcp/adapter"
	"restmcp/cmd/bench/internal/child"
	"restmcp/config"
)

// serveProfiled serves restmcp from the library, and writes PREFIX.cpu.pprof, which
// leaves out its start, and PREFIX.allocs.pprof.
func serveProfiled(configFile, prefix string) error {
	c, err := config.Load(configFile)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(prefix), 0o750); err != nil {
		return err
	}
	cpu, err := os.Create(prefix + ".cpu.pprof")
	if err != nil {
		return err
	}
	defer cpu.Close()
	allocs, err := os.Create(prefix + ".allocs.pprof")
	if err != nil {
		return err
	}
	defer allocs.Close()
	var a *adapter.Adapter
	err = child.Serve(func(address string) (_ http.Handler, err error) {
		c.Server.Listen = address
		if a, err = adapter.New(context.Background(), c, adapter.Options{}); err != nil {
			return nil, err
		}
		return a, pprof.StartCPUProfile(cpu)
	})
	if err != nil {
		return err
	}
	pprof.StopCPUProfile()
	runtime.GC() // The profile of allocations is as of the last collection.
	return errors.Join(pprof.Lookup("allocs").WriteTo(allocs, 0), a.Close())
}
