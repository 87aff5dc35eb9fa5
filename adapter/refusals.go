package adapter

import (
	"errors"
	"fmt"
	"math"
	"net/http"

	"restmcp/adapter/internal/auth"
	"restmcp/adapter/internal/idp"
	"restmcp/adapter/internal/mcp"
	"restmcp/policy"
)

// refusalFor is the one place where a failure to authenticate gets its status.
// What is not a verdict on the credential is 503, so that no client throws a good one away.
func (x *exchange) refusalFor(err error) *mcp.Error {
	if refusal, ok := errors.AsType[*mcp.Error](err); ok {
		return refusal
	}
	if rejection, ok := errors.AsType[*auth.Rejection](err); ok {
		return x.unauthorized(fmt.Sprintf("The API refused the credential: %s.", rejection.Message))
	}
	if invalid, ok := errors.AsType[*idp.Invalid](err); ok {
		return x.unauthorized(fmt.Sprintf("The token is not accepted: %s.", invalid.Reason))
	}
	if limited, ok := errors.AsType[*auth.TooManyFailures](err); ok {
		return mcp.RetryLater(http.StatusTooManyRequests, int(math.Ceil(limited.RetryAfter.Seconds())), limited.Error())
	}
	x.logs.general.Warn("a caller could not be checked", "request_id", x.requestID(), "cause", x.redact(err.Error()))
	const retryAfter = 5
	return mcp.RetryLater(http.StatusServiceUnavailable, retryAfter, "Who you are, or what you may do, cannot be checked just now; try again shortly. Request id: "+x.requestID())
}

func (x *exchange) unauthorized(problem string) *mcp.Error {
	return x.gate.Unauthorized(x.http.Header, x.shown, x.neededScopes(), problem)
}

// refusalResult is a refusal that comes too late for its HTTP status.
func refusalResult(refusal *mcp.Error) mcp.Result {
	if told, ok := refusal.Data.(*policy.Refusal); ok {
		return mcp.ErrorResult(string(mcp.Encode(told)))
	}
	return mcp.ErrorResult(refusal.Message)
}

func (x *exchange) refuse(refusal *mcp.Error) {
	x.recordRefusal(refusal)
	result, ok := x.gate.AsResult(x.http.UserAgent(), refusal)
	if !ok && x.request.IsStreaming() {
		result, ok = refusalResult(refusal), true
	}
	if ok && x.request.Method == mcp.MethodCallTool && !x.request.IsNotification() {
		x.wire.WriteToolResult(x.w, &x.request, &result)
	} else {
		x.wire.WriteError(x.w, &x.request, refusal)
	}
}
