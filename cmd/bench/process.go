package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"time"
)

const endpointPath = "/mcp"

// Every server prints this once it listens, as restmcp serve does.
var announcement = regexp.MustCompile(`(http://127\.0\.0\.1:\d+)` + endpointPath)

// A process is a server that the benchmark has started.
type process struct {
	origin  string
	pid     int
	logFile string // its stderr
	command *exec.Cmd
}

// startProcess returns once the command has said where it listens.
func (b *bench) startProcess(ctx context.Context, command *exec.Cmd) (*process, error) {
	log, err := os.CreateTemp(b.folder, "*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stderr, command.SysProcAttr = log, endingWithParent()
	out, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{pid: command.Process.Pid, logFile: log.Name(), command: command}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = command.Process.Kill() })()
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if match := announcement.FindStringSubmatch(lines.Text()); match != nil {
			p.origin = match[1]
			go func() { _, _ = io.Copy(io.Discard, out) }()
			return p, nil
		}
	}
	return nil, errors.Join(errors.New("it printed no endpoint"), p.stop())
}

// stop ends the process. If that has failed, the error quotes the end of its log.
func (p *process) stop() error {
	_ = p.command.Process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(patience, func() { _ = p.command.Process.Kill() }).Stop()
	if err := p.command.Wait(); err != nil {
		const quoted = 2000
		log, _ := os.ReadFile(p.logFile)
		return fmt.Errorf("%s: %w\n%s", p.command, err, log[max(0, len(log)-quoted):])
	}
	return nil
}

// await asks for a URL until it answers 200.
func await(ctx context.Context, url string) error {
	for end := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		if err := expectOK(ctx, http.MethodGet, url); err == nil || ctx.Err() != nil || time.Now().After(end) {
			return err
		}
	}
}

func expectOK(ctx context.Context, method, url string) error {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	return nil
}
