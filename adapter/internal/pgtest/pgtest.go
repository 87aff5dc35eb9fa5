// Package pgtest gives a test a PostgreSQL server of its own, on loopback.
package pgtest

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

const variable = "RESTMCP_POSTGRES"

// A Server runs until its test ends.
type Server struct {
	Address  string // host and port
	password string
}

// Start runs the programs in the folder that RESTMCP_POSTGRES names. Without it
// the test skips, except in CI.
func Start(t testing.TB) *Server {
	t.Helper()
	programs := os.Getenv(variable)
	switch {
	case programs == "" && os.Getenv("CI") != "":
		t.Fatalf("%s is not set: CI must provide the folder of PostgreSQL's programs", variable)
	case programs == "":
		t.Skipf("needs the folder of PostgreSQL's programs; set %s, as .ci/run does", variable)
	}
	// The parent of t.TempDir is closed to the user that the server may run as.
	folder, err := os.MkdirTemp("", "restmcp-postgres-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	attributes := unprivileged(t, folder)
	command := func(name string, args ...string) *exec.Cmd {
		c := exec.Command(filepath.Join(programs, name), append(args, "-D", "data")...)
		c.Dir, c.SysProcAttr = folder, attributes
		return c
	}

	s := &Server{password: rand.Text()}
	must(t, os.WriteFile(filepath.Join(folder, "password"), []byte(s.password), 0o644))
	if output, err := command("initdb", "--no-sync", "--no-locale", "-E", "UTF8", "-U", "test", "-A", "password", "--pwfile", "password").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	s.Address = freeAddress(t)
	host, port, _ := net.SplitHostPort(s.Address)
	s.run(t, command("postgres", "-h", host, "-p", port, "-k", "", "-F"))
	return s
}

// run returns once the server takes connections.
func (s *Server) run(t testing.TB, server *exec.Cmd) {
	t.Helper()
	var log bytes.Buffer
	server.Stderr = &log
	must(t, server.Start())
	ended := make(chan struct{})
	go func() { _ = server.Wait(); close(ended) }()
	t.Cleanup(func() {
		if server.Process.Signal(os.Interrupt) != nil { // its "fast shutdown"
			_ = server.Process.Kill()
		}
		<-ended
	})
	for deadline := time.After(time.Minute); ; {
		err := s.exec(t, "SELECT 1")
		if err == nil {
			return
		}
		select {
		case <-ended:
			t.Fatalf("postgres ended:\n%s", &log)
		case <-deadline:
			t.Fatalf("postgres takes no connection: %v", err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// NewDatabase returns the URL of an empty database.
func (s *Server) NewDatabase(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	must(t, s.exec(t, "CREATE DATABASE "+name))
	return s.url(name)
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://test:%s@%s/%s?sslmode=disable", s.password, s.Address, database)
}

func (s *Server) exec(t testing.TB, statement string) error {
	connection, err := pgx.Connect(t.Context(), s.url("postgres"))
	if err != nil {
		return err
	}
	defer connection.Close(t.Context())
	_, err = connection.Exec(t.Context(), statement)
	return err
}

func freeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
