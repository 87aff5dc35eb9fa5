package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
)

// build puts the servers that are needed into the folder, under their names. Each is a
// program of its own, so that none pays in memory or in collections for the libraries of another.
func (b *bench) build(ctx context.Context) error {
	var packages []string
	for _, server := range []string{proxyServer, sdkServer} {
		if slices.Contains(b.servers, server) {
			packages = append(packages, "restmcp/cmd/bench/internal/"+server)
		}
	}
	if b.binaries == nil && b.profiles == "" {
		packages, b.binaries = append(packages, "restmcp/cmd/restmcp"), []string{filepath.Join(b.folder, restmcpServer)}
	}
	if packages == nil {
		return nil
	}
	build := exec.CommandContext(ctx, "go", append([]string{"build", "-o", b.folder}, packages...)...)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the servers: %w\n%s  hint: run this inside the repository, with go on the PATH", err, output)
	}
	return nil
}
