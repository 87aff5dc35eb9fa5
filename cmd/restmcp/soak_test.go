package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var soakTime = flag.Duration("soak", 2*time.Second, "how long TestSoak runs")

const soakDescription = `openapi: 3.1.0
info: {title: Soak, version: "1"}
paths:
  /me: {get: {operationId: me}}
  /things/{fault}/{id}:
    parameters: [{name: fault, in: path, required: true}, {name: id, in: path, required: true}]
    get: {operationId: read}
    post: {operationId: write}
    put: {operationId: run}
`

const soakConfig = `server: {admin_listen: "127.0.0.1:0"}
log: {level: info, audit: false}
protocol: {progress_every: 20ms}
api: {openapi: "%s/openapi", refresh: 300ms, timeout: 1s, max_reply: 1MiB}
tools: {rules: [{match: run, detach_after: 50ms}, {match: read, title: "%d"}]}
auth: {identify: {operation: me}}
policy: {limits: [{name: hour, window: 1h, max: 1000000000}]}
`

// soakFaults has, for each way that the API behaves, what the caller must be told. ID stands for the call's own.
var soakFaults = map[string]string{
	"none": `"id":"ID"`, "late": `"id":"ID"`, "large": `"id":"ID"`, "broken-json": `{"id":"ID`, "error": `"status":500`,
	"stall": "timed out", "stall-in-body": "timed out", "endless": "larger than the limit",
	"reset": "broke off", "truncate": "broke off", "garbage": "broke off", "bad-gzip": "broke off",
}

func misbehave(w http.ResponseWriter, r *http.Request) {
	reply := fmt.Sprintf(`{"id":%q}`, r.PathValue("id"))
	raw := func(text string) {
		if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
			if _, _ = io.WriteString(connection, text); text == "" {
				_ = connection.(*net.TCPConn).SetLinger(0)
			}
			connection.Close()
		}
	}
	w.Header().Set("Content-Type", "application/json")
	switch r.PathValue("fault") {
	case "late":
		time.Sleep(100 * time.Millisecond)
	case "large":
		reply = fmt.Sprintf(`{"id":%q,"rest":%q}`, r.PathValue("id"), strings.Repeat("x", 500<<10))
	case "broken-json":
		reply = reply[:len(reply)-2]
	case "error":
		w.WriteHeader(http.StatusInternalServerError)
	case "stall-in-body":
		_ = http.NewResponseController(w).Flush()
		fallthrough
	case "stall":
		<-r.Context().Done()
	case "endless":
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 64<<10))
		}
	case "reset":
		raw("")
		return
	case "truncate":
		raw("HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n" + reply)
		return
	case "garbage":
		raw("\x00\xff not HTTP\r\n\r\n")
		return
	case "bad-gzip":
		w.Header().Set("Content-Encoding", "gzip")
	}
	_, _ = io.WriteString(w, reply)
}

// A soak is the server under test, and what its callers share.
type soak struct {
	t                *testing.T
	server           *process
	address, metrics string
	calls, slowed    atomic.Int64
	answered         atomic.Int64 // with something else than a timeout
	writes           sync.Map     // the ids that the API has got
}

func (s *soak) api() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("/openapi", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, soakDescription) })
	routes.HandleFunc("/me", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"id":%q}`, r.Header.Get("Authorization"))
	})
	routes.HandleFunc("/things/{fault}/{id}", func(w http.ResponseWriter, r *http.Request) {
		if _, again := s.writes.LoadOrStore(r.PathValue("id"), true); again && r.Method != http.MethodGet {
			s.t.Error("the API got a write twice: ", r.URL)
		}
		misbehave(w, r)
	})
	return routes
}

var (
	rpcMessage = regexp.MustCompile(`\{"jsonrpc.*`)
	runID      = regexp.MustCompile(`"runId":("\w+")`)
)

// ask makes one call as a client with these manners, and returns the result's text, or "" if it has left.
func (s *soak) ask(manners, key, tool, arguments string) string {
	connection, err := net.Dial("tcp", s.address)
	if err != nil {
		return err.Error()
	}
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(patience))
	body, accept := toolCall(tool, `,"arguments":`+arguments), "application/json"
	if manners == "streams" || manners == "leaves a stream" {
		accept = "text/event-stream"
	}
	request := fmt.Sprintf("POST /mcp HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nAccept: %s\r\nContent-Length: %d\r\n\r\n%s", s.address, key, accept, len(body), body)
	for ; manners == "trickles" && len(request) > 10; request = request[10:] {
		_, _ = io.WriteString(connection, request[:10])
		time.Sleep(time.Millisecond)
	}
	if manners == "leaves midway" {
		request = request[:len(request)-10]
	}
	_, _ = io.WriteString(connection, request)
	if manners == "leaves a stream" {
		_, _ = connection.Read(make([]byte, 1))
	}
	if strings.HasPrefix(manners, "leaves") {
		return ""
	}
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	all, _ := io.ReadAll(response.Body)
	var answer struct {
		Result struct{ Content []struct{ Text string } }
	}
	if message := rpcMessage.Find(all); json.Unmarshal(message, &answer) != nil || answer.Result.Content == nil {
		return fmt.Sprintf("no result: %.300s", all)
	}
	return answer.Result.Content[0].Text
}

func (s *soak) callOnce(r *rand.Rand, fault string) {
	manners := []string{"waits", "waits", "streams", "trickles", "leaves", "leaves midway", "leaves a stream"}[r.IntN(7)]
	id, key, tool := fmt.Sprint("call", s.calls.Add(1), "x"), fmt.Sprint("key", r.IntN(1000)), []string{"read", "write", "run"}[r.IntN(3)]
	got := s.ask(manners, key, tool, fmt.Sprintf(`{"fault":%q,"id":%q}`, fault, id))
	for ; runID.MatchString(got); time.Sleep(50 * time.Millisecond) {
		got = s.ask("waits", key, "call_status", `{"run_id":`+runID.FindStringSubmatch(got)[1]+`}`)
	}
	switch want := strings.Replace(soakFaults[fault], "ID", id, 1); {
	case strings.HasPrefix(manners, "leaves"):
	case strings.Contains(strings.ReplaceAll(got, `\"`, `"`), want):
		if want != "timed out" {
			s.answered.Add(1)
		}
	case strings.Contains(got, "timed out"), strings.Contains(s.causeOf(got), "deadline exceeded"): // A busy machine may make any call late, and that is told truly.
		s.slowed.Add(1)
	default:
		s.t.Errorf("%s with the fault %s, for a client that %s: want %s in %.300s\n%s", tool, fault, manners, want, got, s.causeOf(got))
	}
}

// causeOf returns what the log says of the request that an answer names, or "".
func (s *soak) causeOf(answer string) string {
	if _, id, ok := strings.Cut(answer, "Request id: "); ok {
		return s.server.Await(`"request_id":"` + id + `".*`)[0]
	}
	return ""
}

// usage returns goroutines, descriptors, heap bytes, calls in flight and buffered bytes.
func (s *soak) usage() (figures [5]float64) {
	page := fetch(http.DefaultClient, s.metrics, "")
	for i, name := range []string{"go_goroutines", "process_open_fds", "go_memstats_heap_alloc_bytes", "restmcp_in_flight", "restmcp_buffered_bytes"} {
		figures[i], _ = strconv.ParseFloat(regexp.MustCompile(`\n` + name + ` (.*)`).FindStringSubmatch(page)[1], 64)
	}
	return figures
}

func TestSoak(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("descriptors are counted on Linux")
	}
	s := &soak{t: t}
	api := httptest.NewServer(s.api())
	defer api.Close()
	file := writeConfig(t, soakConfig, api.URL, 0)
	p := startProcess(t, nil, "restmcp", "serve", "--config", file, "--listen", "127.0.0.1:0")
	s.server = p
	s.address, s.metrics = p.Await(`^Serving .* at http://(\S+)/mcp$`)[1], p.Await(`"url":"(\S+/metrics)"`)[1]
	before := s.usage()

	var callers sync.WaitGroup
	end := time.Now().Add(*soakTime)
	for fault := range soakFaults {
		for seed := range uint64(3) {
			callers.Go(func() {
				for r := rand.New(rand.NewPCG(seed, uint64(len(fault)))); time.Now().Before(end) && !t.Failed(); time.Sleep(10 * time.Millisecond) {
					s.callOnce(r, fault)
				}
			})
		}
	}
	reloads := 0
	for ; time.Now().Before(end) && !t.Failed(); time.Sleep(200 * time.Millisecond) {
		reloads++
		writeFile(t, file, fmt.Sprintf(soakConfig, api.URL, reloads)+[]string{"", "", "typo: 1"}[reloads%3])
		p.Signal(syscall.SIGHUP)
	}
	callers.Wait()

	// A reload closes the idle connections to the API and collects garbage. The store keeps up to 16 of its own, with two files each.
	writeFile(t, file, strings.Replace(fmt.Sprintf(soakConfig, api.URL, 0), "refresh: 300ms", "refresh: 1h", 1))
	var after [5]float64
	defer func() {
		t.Logf("%d calls (%d late) and %d reloads. Goroutines, descriptors, heap, in flight, buffered: %.0f before, %.0f after", s.calls.Load(), s.slowed.Load(), reloads, before, after)
	}()
	until(t, "all is given back", func() bool {
		p.Signal(syscall.SIGHUP)
		time.Sleep(1200 * time.Millisecond) // The connection that read the description stays for a second.
		after = s.usage()
		return after[0] <= before[0]+3 && after[1] <= before[1]+2*16 && after[2] <= before[2]+4<<20 && after[3]+after[4] == 0
	})
	if log := p.Output(); strings.Contains(log, "internal fault") || strings.Contains(log, "panic") || s.answered.Load() == 0 {
		t.Errorf("%d calls were answered; the log: %.5000s", s.answered.Load(), log)
	}
}
