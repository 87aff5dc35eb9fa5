// Sdk serves the benchmark's API as one would by hand, on the official Go SDK.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"restmcp/cmd/bench/internal/child"
	"restmcp/cmd/bench/internal/shop"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: sdk API_URL")
	}
	if err := child.Serve(func(string) (http.Handler, error) { return newAdapter(os.Args[1]), nil }); err != nil {
		log.Fatal(err)
	}
}

type readInput struct {
	ID     int    `json:"id" jsonschema:"The number of the record."`
	Detail string `json:"detail,omitempty" jsonschema:"How much of it to return."`
}

type orderInput struct {
	Customer string `json:"customer"`
	Shipping string `json:"shipping"`
	Note     string `json:"note,omitempty"`
	Lines    []struct {
		SKU      string `json:"sku"`
		Quantity int    `json:"quantity"`
	} `json:"lines"`
}

// newAdapter's tools have typed inputs. Replies pass as raw JSON, which spares
// them the validation of a typed output.
func newAdapter(origin string) http.Handler {
	api := apiClient{origin, &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: child.IdleConnections}}}
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	for _, op := range shop.Operations(shop.UsualCount) {
		tool := &mcp.Tool{Name: op.Tool, Description: op.Summary, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: op.Kind != shop.WritesOrder}}
		switch op.Kind {
		case shop.ReadsByID:
			mcp.AddTool(server, tool, func(ctx context.Context, call *mcp.CallToolRequest, in readInput) (*mcp.CallToolResult, any, error) {
				return api.send(ctx, call, http.MethodGet, fmt.Sprintf("%s/%d?detail=%s", op.Path, in.ID, url.QueryEscape(in.Detail)), nil)
			})
		case shop.ReadsOne:
			mcp.AddTool(server, tool, func(ctx context.Context, call *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
				return api.send(ctx, call, http.MethodGet, op.Path, nil)
			})
		case shop.WritesOrder:
			tool.InputSchema = json.RawMessage(shop.OrderSchema)
			mcp.AddTool(server, tool, func(ctx context.Context, call *mcp.CallToolRequest, in orderInput) (*mcp.CallToolResult, any, error) {
				body, err := json.Marshal(in)
				if err != nil {
					return nil, nil, err
				}
				return api.send(ctx, call, http.MethodPost, op.Path, body)
			})
		}
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

type apiClient struct {
	origin string
	client *http.Client
}

func (c apiClient) send(ctx context.Context, call *mcp.CallToolRequest, method, path string, body []byte) (*mcp.CallToolResult, any, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.origin+path, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Authorization", call.Extra.Header.Get("Authorization"))
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.client.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("%s: %s", response.Status, reply)
	}
	return nil, json.RawMessage(reply), err
}
