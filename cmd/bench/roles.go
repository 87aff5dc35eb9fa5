package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"

	"restmcp/cmd/bench/internal/child"
)

// The benchmark starts itself again, with a role in this variable, as the API and
// as a restmcp to profile.
const (
	roleVariable = "BENCH_ROLE"
	apiRole      = "api"
	profiledRole = "profiled"
)

func (b *bench) startRole(ctx context.Context, role string, args ...string) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(self, args...)
	command.Env = append(os.Environ(), roleVariable+"="+role)
	return b.startProcess(ctx, command)
}

func serveRole(role string, args []string) error {
	switch {
	case role == apiRole:
		return child.Serve(func(string) (http.Handler, error) { return newAPI(), nil })
	case role == profiledRole && len(args) == 2:
		return serveProfiled(args[0], args[1])
	default:
		return fmt.Errorf("%s is the benchmark's own; unset it", roleVariable)
	}
}
