package adapter

import (
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"go.opentelemetry.io/otel/trace"

	"restmcp/adapter/internal/auth"
	"restmcp/adapter/internal/budget"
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
	lease   budget.Lease
	span    trace.Span // nil unless a call is traced
	// mustFinish keeps a call from being handed back, where nobody could ask after it.
	mustFinish bool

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

func (s *snapshot) newExchange(w http.ResponseWriter, r *http.Request, address func() string) *exchange {
	return &exchange{snapshot: s, http: r, w: w, address: address, began: time.Now(), lease: s.newLease()}
}

// serveEndpoint is the way of every request: Origin, parse, caller, and then the
// answer, which for a tool is the pipeline of call.
func (s *snapshot) serveEndpoint(c echo.Context) error {
	x := s.newExchange(c.Response().Writer, c.Request(), c.RealIP)
	defer x.lease.Release()
	if err := x.origins.check(x.http); err != nil {
		x.refuse(err)
		return nil
	}
	if x.config.Server.CORS && allowCORS(x.w.Header(), x.http) {
		x.wire.WriteNoContent(x.w)
		return nil
	}
	body, err := x.readBody()
	if err != nil {
		x.refuse(err)
		x.discardBody()
		return nil
	}
	if x.request, err = x.wire.Read(x.http.Header, body); err != nil {
		x.refuse(err)
		return nil
	}
	x.respond()
	return nil
}

// respond answers a request that has been read, from HTTP or from a line.
func (x *exchange) respond() {
	defer x.inFlight.Add(-1)
	isBusy := x.inFlight.Add(1) > int64(x.config.Server.MaxInFlight)
	x.startCallSpan()
	defer x.endCallSpan()

	if isBusy {
		message := fmt.Sprintf("The server is busy with %d requests (max_in_flight); try again shortly.", x.config.Server.MaxInFlight)
		x.refuse(mcp.RetryLater(http.StatusServiceUnavailable, 1, message))
	} else if err := x.answer(); err != nil {
		x.refuse(err)
	}
}

func (x *exchange) answer() *mcp.Error {
	if err := x.authenticate(); err != nil {
		return err
	}
	if x.request.Method != mcp.MethodCallTool || x.request.IsNotification() {
		x.wire.Answer(x.w, &x.request, x.visible().List)
		return nil
	}
	result, err := x.call()
	if err != nil {
		return err
	}
	x.record()
	x.wire.WriteToolResult(x.w, &x.request, &result)
	return nil
}
