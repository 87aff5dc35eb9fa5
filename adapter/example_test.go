package adapter_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"restmcp/adapter"
	"restmcp/config"
)

// A server that has an API of its own mounts the adapter beside it.
func Example() {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/me", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"signed_in": %t}`, r.Header.Get("Authorization") == "Bearer my-key")
	})
	server := httptest.NewServer(routes)
	defer server.Close()

	c := config.Default() // or config.Load("config.yaml")
	c.API.OpenAPI, c.API.BaseURL = "../cmd/internal/demo/openapi.yaml", server.URL+"/api"
	c.Server.PublicURL = server.URL + "/mcp"
	c.Log.Audit = false
	a, err := adapter.New(context.Background(), c, adapter.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer a.Close()
	for _, path := range a.Summary().Paths {
		routes.Handle(path, a)
	}

	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_me"}}`
	request, _ := http.NewRequest(http.MethodPost, c.Server.PublicURL, strings.NewReader(call))
	request.Header.Set("Authorization", "Bearer my-key")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		log.Panic(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	fmt.Print(string(answer))
	// Output: {"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"{\"signed_in\":true}"}],"structuredContent":{"signed_in":true}}}
}
