package adapter

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"restmcp/adapter/internal/auth"
	"restmcp/adapter/internal/catalog"
	"restmcp/adapter/internal/mcp"
	"restmcp/policy"
)

// An exchange is one request to the endpoint, and what is learnt of it on the way.
type exchange struct {
	*snapshot
	http    *http.Request
	w       http.ResponseWriter
	address func() string
	began   time.Time
	id      string // made on first use

	request mcp.Request
	shown   auth.Shown
	token   *auth.Token // once shown.Token has passed
	key     auth.Key    // for the API
	caller  policy.Caller
	tool    *catalog.Tool
	path    string // of the API's request
	status  int    // of the API's reply
	outcome outcome
}

// serveEndpoint is the way of every request: Origin, parse, caller, and then the
// answer, which for a tool is the pipeline of call.
func (a *Adapter) serveEndpoint(c echo.Context) error {
	x := &exchange{snapshot: a.state, http: c.Request(), w: c.Response().Writer, address: c.RealIP, began: time.Now()}
	if err := x.answer(); err != nil {
		x.auditRefusal(err)
		x.refuse(err)
	}
	return nil
}

// refusalResult is a refusal that comes too late for its HTTP status.
func refusalResult(refusal *mcp.Error) mcp.Result {
	if told, ok := refusal.Data.(*policy.Refusal); ok {
		return mcp.ErrorResult(string(mcp.Encode(told)))
	}
	return mcp.ErrorResult(refusal.Message)
}

func (x *exchange) refuse(refusal *mcp.Error) {
	w := x.w
	result, ok := x.gate.AsResult(x.http.UserAgent(), refusal)
	if !ok && x.request.IsStreaming() {
		result, ok = refusalResult(refusal), true
	}
	if ok && x.request.Method == mcp.MethodCallTool && !x.request.IsNotification() {
		x.wire.WriteToolResult(w, &x.request, &result)
	} else {
		x.wire.WriteError(w, &x.request, refusal)
	}
	// Many clients write all of a body before they read, and would see a broken
	// pipe in place of the 413. So one that is not far too large is read to its end.
	if refusal.Status == http.StatusRequestEntityTooLarge && http.NewResponseController(w).Flush() == nil {
		const atMost = 64 << 20
		_, _ = io.CopyN(io.Discard, x.http.Body, atMost)
	}
}

func (x *exchange) answer() *mcp.Error {
	w := x.w
	if err := x.origins.check(x.http); err != nil {
		return err
	}
	if x.config.Server.CORS && allowCORS(w.Header(), x.http) {
		x.wire.WriteNoContent(w)
		return nil
	}
	body, err := x.readBody()
	if err != nil {
		return err
	}
	if x.request, err = x.wire.Read(x.http.Header, body); err != nil {
		return err
	}

	defer x.inFlight.Add(-1)
	if limit := x.config.Server.MaxInFlight; x.inFlight.Add(1) > int64(limit) {
		return mcp.RetryLater(http.StatusServiceUnavailable, 1, fmt.Sprintf("The server is busy with %d requests (max_in_flight); try again shortly.", limit))
	}
	if err := x.authenticate(); err != nil {
		return err
	}
	if x.request.Method != mcp.MethodCallTool || x.request.IsNotification() {
		x.wire.Answer(w, &x.request, x.visible().List)
		return nil
	}
	result, err := x.call()
	if err != nil {
		return err
	}
	x.audit()
	x.wire.WriteToolResult(w, &x.request, &result)
	return nil
}

func (x *exchange) readBody() ([]byte, *mcp.Error) {
	if x.http.Method != http.MethodPost {
		err := mcp.Refused(http.StatusMethodNotAllowed, "This is an MCP endpoint: it takes JSON-RPC by POST, and has no stream or session.")
		err.Header = http.Header{"Allow": {http.MethodPost}}
		return nil, err
	}
	const allocateUpTo = 64 << 10 // on the word of a header
	var body []byte
	var err error
	switch length, limit := x.http.ContentLength, int64(x.config.Server.MaxRequest); {
	case length > limit:
		err = &http.MaxBytesError{}
	case 0 < length && length <= allocateUpTo:
		body = make([]byte, length)
		_, err = io.ReadFull(x.http.Body, body)
	default:
		body, err = io.ReadAll(http.MaxBytesReader(nil, x.http.Body, limit))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, mcp.Refused(http.StatusRequestEntityTooLarge, fmt.Sprintf("The request is larger than %s (max_request).", x.config.Server.MaxRequest))
	} else if err != nil {
		return nil, mcp.Refused(http.StatusBadRequest, "The request's body was cut off, or came too slowly.")
	}
	return body, nil
}
