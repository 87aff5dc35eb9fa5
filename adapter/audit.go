package adapter

import (
	"cmp"
	"crypto/rand"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"restmcp/adapter/internal/authserver"
	"restmcp/adapter/internal/mcp"
)

// auditEvent writes the line of a sign-in or a revocation.
func (l logs) auditEvent(e authserver.Event) {
	if l.audit != nil {
		l.audit.Info("audit", "request_id", newRequestID(), "subject", mcp.Clip(e.Subject), "client", mcp.Clip(e.Client), "address", e.Address, "outcome", e.Outcome)
	}
}

func newRequestID() string { return strings.ToLower(rand.Text()[:16]) }

// An outcome is how a call ended, in the audit line.
type outcome string

const (
	succeeded        outcome = "ok"
	invalidArguments outcome = "invalid_arguments"
	apiError         outcome = "api_error"
	noReply          outcome = "no_reply"
	cancelled        outcome = "cancelled"
	internalFault    outcome = "internal_fault"
	handedBack       outcome = "running"
	unknownTool      outcome = "unknown_tool"
)

var refusalOutcomes = map[int]outcome{
	http.StatusOK:                    unknownTool,
	http.StatusUnauthorized:          "unauthorized",
	http.StatusForbidden:             "forbidden",
	http.StatusRequestEntityTooLarge: "too_large",
	http.StatusTooManyRequests:       "rate_limited",
	http.StatusServiceUnavailable:    "unavailable",
}

func outcomeOf(result mcp.Result, ifError outcome) outcome {
	if result.IsError {
		return ifError
	}
	return succeeded
}

func (x *exchange) ends(how outcome, result mcp.Result) mcp.Result {
	x.outcome = how
	return result
}

func (x *exchange) requestID() string {
	if x.id == "" {
		x.id = newRequestID()
	}
	return x.id
}

func (x *exchange) toolName() string {
	if x.tool != nil {
		return x.tool.Name
	}
	return mcp.Clip(x.redact(x.request.Tool))
}

// record counts and logs an exchange that has its outcome.
func (x *exchange) record() {
	x.metrics.Load().count(x)
	x.audit()
}

// recordRefusal leaves malformed requests to the debug level: they say nothing of who did what.
func (x *exchange) recordRefusal(err *mcp.Error) {
	if x.outcome = refusalOutcomes[err.Status]; x.outcome != "" {
		x.record()
	} else {
		x.logs.general.Debug("bad request", "address", x.address(), "status", err.Status, "code", err.Code)
	}
}

// audit writes one line, which never holds a body, a query or a credential.
func (x *exchange) audit() {
	if x.logs.audit == nil || !x.logs.audit.Enabled(x.http.Context(), slog.LevelInfo) {
		return
	}
	address, subject, secrets := x.address(), x.named().Subject, x.secrets()
	var method, client string
	if x.token != nil {
		client = x.token.Client
	}
	if client == "" {
		client = cmp.Or(x.request.Client(), x.http.UserAgent())
	}
	if x.tool != nil {
		method = x.tool.Operation.Method
	}
	line := slog.NewRecord(time.Now(), slog.LevelInfo, "audit", 0) // The logger would look up a source line.
	line.AddAttrs(
		slog.String("request_id", x.requestID()),
		slog.String("subject", mcp.Clip(secrets.Redact(subject))),
		slog.String("client", mcp.Clip(secrets.Redact(client))),
		slog.String("address", address),
		slog.String("tool", x.toolName()),
		slog.String("method", method),
		slog.String("path", mcp.Clip(secrets.Redact(x.path))),
		slog.String("outcome", string(x.outcome)),
		slog.Int("status", x.status),
		slog.Float64("duration_ms", float64(time.Since(x.began).Microseconds())/1000),
	)
	_ = x.logs.audit.Handler().Handle(x.http.Context(), line) // There is nowhere to report it.
}
