package adapter

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"restmcp/adapter/internal/budget"
	"restmcp/adapter/internal/mcp"
)

const bodyDeadline = 30 * time.Second

func (x *exchange) readBody() ([]byte, *mcp.Error) {
	if x.http.Method != http.MethodPost {
		err := mcp.Refused(http.StatusMethodNotAllowed, "This is an MCP endpoint: it takes JSON-RPC by POST, and has no stream or session.")
		err.Header = http.Header{"Allow": {http.MethodPost}}
		return nil, err
	}
	length, limit := x.http.ContentLength, int64(x.config.Server.MaxRequest)
	if length > limit {
		return nil, x.tooLarge()
	}
	body, err := x.lease.ReadRequest(x.http.Body, length, limit)
	switch {
	case err == nil:
		return body, nil
	case errors.Is(err, budget.ErrTooLarge):
		return nil, x.tooLarge()
	case errors.Is(err, budget.ErrSpent):
		return nil, outOfMemory()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, mcp.Refused(http.StatusRequestTimeout, "The request's body came too slowly.")
	default:
		return nil, mcp.Refused(http.StatusBadRequest, "The request's body was cut off.")
	}
}

// limitBodyTime gives a body its deadline, unless the server has one of its own.
func limitBodyTime(w http.ResponseWriter, r *http.Request) {
	if server, _ := r.Context().Value(http.ServerContextKey).(*http.Server); server != nil && server.ReadTimeout == 0 && r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyDeadline)) // A wrapped writer may have none.
	}
}

func (s *snapshot) tooLarge() *mcp.Error {
	return mcp.Refused(http.StatusRequestEntityTooLarge, fmt.Sprintf("The request is larger than %s (max_request).", s.config.Server.MaxRequest))
}

func outOfMemory() *mcp.Error {
	return mcp.RetryLater(http.StatusServiceUnavailable, 1, "The server is busy with large requests and replies; try again shortly.")
}

// discardBody follows the refusal of a body that was not read to its end. Many clients
// write all of it before they read, and would see a broken pipe in place of the refusal.
func (x *exchange) discardBody() {
	const atMost = 64 << 20
	x.lease.Release()
	if http.NewResponseController(x.w).Flush() == nil {
		_, _ = io.CopyN(io.Discard, x.http.Body, atMost)
	}
}
