package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// startNginx runs the configuration of docs/operation.md, less its TLS, before two replicas.
func startNginx(t *testing.T, address string, replicas [2]string) {
	t.Helper()
	nginx := os.Getenv("RESTMCP_NGINX")
	if nginx == "" && os.Getenv("CI") == "" {
		t.Skip("needs nginx; set RESTMCP_NGINX, as .ci/run does")
	}
	page := readFile(t, "../../docs/operation.md")
	site := regexp.MustCompile("(?s)```nginx\n(.*?)```").FindStringSubmatch(page)[1]
	site = strings.NewReplacer("10.0.0.1:8400", replicas[0], "10.0.0.2:8400", replicas[1], "443 ssl", address, "ssl_certificate", "#").Replace(site)
	folder := t.TempDir()
	settings := "daemon off; master_process off; pid nginx.pid; events {}\nhttp {\naccess_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		settings += kind + "_temp_path " + kind + ";\n"
	}
	p := startProcess(t, nil, nginx, "-e", "stderr", "-p", folder, "-c", writeFile(t, filepath.Join(folder, "nginx.conf"), settings+site+"}"))
	t.Cleanup(func() { t.Logf("nginx said:\n%.20000s", p.Output()) })
	until(t, "nginx listens", func() bool { return isListening(address) || strings.Contains(p.Output(), "[emerg]") })
}

func TestBehindNginx(t *testing.T) {
	t.Parallel()
	front, addresses := freeAddress(t), [2]string{freeAddress(t), freeAddress(t)}
	startNginx(t, front, addresses)
	api, endpoint := startEchoAPI(t), "http://"+front+"/mcp"
	settings := fmt.Sprintf("server: {public_url: %q, trusted_proxies: [127.0.0.1/32]}\nlog: {audit: false}\nprotocol: {progress_every: 20ms}\napi: {openapi: %q}\n", endpoint, api.URL)
	file := writeConfig(t, "%s", settings)
	var replicas [2]*process
	startReplica := func(i int) {
		replicas[i] = startProcess(t, nil, "restmcp", "serve", "--config", file, "--listen", addresses[i])
		replicas[i].Await(servingAt)
	}
	startReplica(0)
	startReplica(1)

	var callers sync.WaitGroup
	var calls atomic.Int64
	var ended atomic.Bool
	defer callers.Wait()
	defer ended.Store(true)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}
	for range 16 {
		callers.Go(func() {
			for !ended.Load() {
				text := fmt.Sprint("call", calls.Add(1))
				if got := fetch(client, endpoint, toolCall("echo", `,"arguments":{"text":"`+text+`"}`)); !strings.Contains(got, "text="+text+" ") {
					t.Errorf("%s was lost: %s", text, got)
					return
				}
			}
		})
	}
	underLoad := func(step func(i int)) {
		for i := range replicas {
			before := calls.Load()
			until(t, "calls flow", func() bool { return calls.Load() > before+200 || t.Failed() })
			step(i)
		}
	}
	writeFile(t, file, settings+"tools: {rules: [{match: echo, title: Repeat}]}")
	underLoad(func(i int) { replicas[i].Signal(syscall.SIGHUP); replicas[i].Await(`"changed":\["echo"\]`) })
	writeFile(t, file, settings+"tools: {include: [nothing]}")
	underLoad(func(i int) { replicas[i].Signal(syscall.SIGHUP); replicas[i].Await("the old tools keep serving") })
	writeFile(t, file, settings)
	underLoad(func(i int) { replicas[i].Stop(); startReplica(i) })
	underLoad(func(int) {})
	ended.Store(true)
	callers.Wait()
	if sent, arrived := calls.Load(), api.Echoes.Load(); sent != arrived {
		t.Errorf("%d calls made %d requests", sent, arrived)
	}

	// The API answers only once the client has seen progress. A buffer would pass that on only when full.
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, endpoint, strings.NewReader(toolCall("slow", `,"_meta":{"progressToken":1}`)))
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	events := bufio.NewReader(response.Body)
	first, _ := events.ReadString('}')
	contains(t, first, `"progress":0.02`)
	if waiting := events.Buffered(); waiting > 2000 {
		t.Errorf("%d bytes of events came at once", waiting)
	}
	close(api.Release)
	rest, _ := io.ReadAll(events)
	contains(t, string(rest), "at last")
}
