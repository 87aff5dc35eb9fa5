// Bench compares the CPU that restmcp and a tuned httputil.ReverseProxy spend on
// one call. Each runs as a process of its own on loopback, in interleaved rounds.
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	rounds      = 5
	connections = 32
	callsEach   = 1000 // on each connection, in each round
)

func main() {
	log.SetFlags(0)
	run := compare
	if role := os.Getenv(roleVariable); role != "" {
		run = func() error { return serveRole(role) }
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	api, err := startServer(apiRole, "")
	if err != nil {
		return err
	}
	defer api.stop()

	fmt.Printf("A 1 KB read, %d connections, %d calls a round, audit log off; %s/%s, %d cores\n",
		connections, connections*callsEach, runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	var ratios []float64
	for round := 1; round <= rounds; round++ {
		proxy, err := cpuPerCall(proxyRole, api.url, plainRequest)
		if err != nil {
			return err
		}
		ours, err := cpuPerCall(adapterRole, api.url, toolRequest)
		if err != nil {
			return err
		}
		ratios = append(ratios, float64(ours)/float64(proxy))
		fmt.Printf("round %d: proxy %v, restmcp %v of CPU a call: %.2f times\n", round, proxy, ours, ratios[round-1])
	}
	slices.Sort(ratios)
	fmt.Printf("median: %.2f times the proxy\n", ratios[rounds/2])
	return nil
}

// cpuPerCall counts the server's whole life, its start included.
func cpuPerCall(role, apiURL string, newRequest func(url string) *http.Request) (time.Duration, error) {
	s, err := startServer(role, apiURL)
	if err != nil {
		return 0, err
	}
	transport := &http.Transport{MaxIdleConnsPerHost: connections}
	defer transport.CloseIdleConnections()
	var callers errgroup.Group
	for range connections {
		callers.Go(func() (err error) {
			for i := 0; i < callsEach && err == nil; i++ {
				err = call(transport, newRequest(s.url))
			}
			return err
		})
	}
	err = callers.Wait()
	return s.stop() / (connections * callsEach), err
}

func call(transport http.RoundTripper, request *http.Request) error {
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(body, reply) {
		return fmt.Errorf("wrong reply: %s %s", response.Status, body)
	}
	return err
}

func plainRequest(url string) *http.Request {
	request, _ := http.NewRequest(http.MethodGet, url+"/items/42?detail=full", nil)
	return request
}

func toolRequest(url string) *http.Request {
	request, _ := http.NewRequest(http.MethodPost, url+"/mcp", strings.NewReader(
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_item","arguments":{"id":42,"detail":"full"},`+
			`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`))
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"get_item"},
	}
	return request
}
