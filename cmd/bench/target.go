package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"restmcp/cmd/bench/internal/shop"
)

// An entry is one row of a table: a server in a scenario.
type entry struct {
	label  string
	server string
	binary string // for restmcp; empty with -profile
	scenario
}

// A target is an entry that runs and is ready for calls.
type target struct {
	entry
	*process
	requests    [][]byte // one for each caller
	check       check
	connections []*connection
	sent        atomic.Int64
}

// An extent is a number of calls or, if that is zero, a time.
type extent struct {
	calls int
	time  time.Duration
}

func (e extent) quarter() extent { return extent{(e.calls + 3) / 4, e.time / 4} }

// start runs an entry's server, signs its callers in and opens its connections.
func (b *bench) start(ctx context.Context, workload string, e entry, connections int) (t *target, err error) {
	e.tools, e.callers = cmp.Or(e.tools, shop.UsualCount), cmp.Or(e.callers, defaultCallers)
	if e.server != restmcpServer {
		e.access, e.audit = plainKey, false
	}
	t = &target{entry: e}
	switch e.server {
	case directServer:
		t.process = b.api
	case restmcpServer:
		t.process, err = b.startRestmcp(ctx, workload, e)
	default:
		t.process, err = b.startProcess(ctx, exec.Command(filepath.Join(b.folder, e.server), b.api.origin))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.label, err)
	}
	if err := t.prepare(ctx, b.issuer, connections); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", e.label, err), t.close())
	}
	return t, nil
}

func (t *target) prepare(ctx context.Context, issuer *issuer, connections int) error {
	isAdapter := t.server == sdkServer || t.server == restmcpServer
	encode := t.task.mcpRequest
	if t.check = mcpCheck(t.task.checkResult); !isAdapter {
		encode, t.check = t.task.restRequest, restCheck(t.task.reply())
	}
	for caller := range t.callers {
		credential, err := t.credential(ctx, issuer, caller)
		if err != nil {
			return err
		}
		request, err := encode(t.origin, credential)
		if err != nil {
			return err
		}
		t.requests = append(t.requests, request)
	}
	for range connections {
		c, err := dial(ctx, t.origin)
		if err != nil {
			return err
		}
		t.connections = append(t.connections, c)
	}
	if isAdapter && t.task.invalid != "" {
		return t.checkValidates()
	}
	return nil
}

func (t *target) credential(ctx context.Context, issuer *issuer, caller int) (string, error) {
	switch t.access {
	case outsideJWT:
		return issuer.token(caller, t.origin+endpointPath)
	case builtInSignIn:
		return signIn(ctx, t.origin, apiKey(caller))
	default:
		return apiKey(caller), nil
	}
}

func (t *target) checkValidates() error {
	invalid := task{tool: t.task.tool, arguments: t.task.invalid}
	request, err := invalid.mcpRequest(t.origin, apiKey(0))
	if err == nil {
		_, err = t.connections[0].call(request, mcpCheck(func(r result) error { return r.refuses(t.task.invalidField) }))
	}
	return err
}

// load calls on so many connections, as each caller in turn, and returns every call's latency.
func (t *target) load(connections int, e extent) ([]time.Duration, error) {
	var begun atomic.Int64
	end := time.Now().Add(e.time)
	goesOn := func() bool {
		n := begun.Add(1)
		if e.calls > 0 {
			return n <= int64(e.calls)
		}
		return n == 1 || time.Now().Before(end)
	}
	latencies := make([][]time.Duration, connections)
	var callers errgroup.Group
	for i, c := range t.connections[:connections] {
		callers.Go(func() error {
			for goesOn() {
				took, err := c.call(t.requests[t.sent.Add(1)%int64(len(t.requests))], t.check)
				if err != nil {
					return fmt.Errorf("%s: %w", t.label, err)
				}
				latencies[i] = append(latencies[i], took)
			}
			return nil
		})
	}
	err := callers.Wait()
	return slices.Concat(latencies...), err
}

// close ends the server, unless that is the API, which all workloads share.
func (t *target) close() error {
	for _, c := range t.connections {
		_ = c.Close()
	}
	if t.server == directServer {
		return nil
	}
	return t.stop()
}
