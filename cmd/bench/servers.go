package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"restmcp/adapter"
	"restmcp/config"
)

// The benchmark starts itself again for each server, with these in the environment.
const (
	roleVariable = "BENCH_ROLE"
	apiVariable  = "BENCH_API"

	apiRole     = "api"
	proxyRole   = "proxy"
	adapterRole = "restmcp"
)

const (
	key         = "bench_4f9a1c7e2b8d4063a5c9e1f7"
	description = `{"openapi": "3.1.0", "paths": {"/items/{id}": {"get": {"operationId": "getItem", "parameters": [
		{"name": "id", "in": "path", "schema": {"type": "integer"}},
		{"name": "detail", "in": "query", "schema": {"type": "string", "enum": ["brief", "full"]}}]}}}}`
)

var reply = []byte(`{"id":42,"parts":[` +
	strings.Repeat(`{"sku":"TEA-00417","name":"Roasted oolong, 100 g tin","price":14.8,"in_stock":true},`, 12) + `{}]}`)

type server struct {
	url     string
	command *exec.Cmd
	stdin   io.Closer
}

func startServer(role, apiURL string) (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	s := &server{command: exec.Command(self)}
	s.command.Env = append(os.Environ(), roleVariable+"="+role, apiVariable+"="+apiURL)
	s.command.Stderr = os.Stderr
	if s.stdin, err = s.command.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := s.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := s.command.Start(); err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	s.url = strings.TrimSpace(line)
	return s, err
}

// stop ends the server and returns the CPU time that it used.
func (s *server) stop() time.Duration {
	_ = s.stdin.Close()
	_ = s.command.Wait()
	return s.command.ProcessState.UserTime() + s.command.ProcessState.SystemTime()
}

// serveRole prints its URL and serves until its stdin closes.
func serveRole(role string) error {
	handler, err := handlerFor(role, os.Getenv(apiVariable))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() { _ = (&http.Server{Handler: handler, ReadTimeout: 30 * time.Second}).Serve(listener) }()
	fmt.Println("http://" + listener.Addr().String())
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func handlerFor(role, apiURL string) (http.Handler, error) {
	switch role {
	case proxyRole:
		target, err := url.Parse(apiURL)
		return &httputil.ReverseProxy{
			Rewrite:    func(r *httputil.ProxyRequest) { r.SetURL(target) },
			Transport:  &http.Transport{MaxIdleConnsPerHost: connections},
			BufferPool: &bufferPool{},
		}, err
	case adapterRole:
		c := config.Default()
		c.API.OpenAPI, c.Auth, c.Log.Audit = apiURL+"/openapi.json", &config.Auth{}, false
		return adapter.New(context.Background(), c, adapter.Options{})
	default:
		return http.HandlerFunc(serveAPI), nil
	}
}

func serveAPI(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch {
	case r.RequestURI == "/openapi.json":
		_, _ = io.WriteString(w, description)
	case r.RequestURI == "/items/42?detail=full" && r.Header.Get("Authorization") == "Bearer "+key:
		_, _ = w.Write(reply)
	default:
		w.WriteHeader(http.StatusBadRequest)
	}
}

const bufferSize = 32 << 10

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get() []byte {
	if buffer, ok := p.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (p *bufferPool) Put(buffer []byte) { p.pool.Put((*[bufferSize]byte)(buffer)) }
