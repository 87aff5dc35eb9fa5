package adapter

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"restmcp/adapter/internal/mcp"
	"restmcp/adapter/internal/upstream"
	"restmcp/openapi"
	"restmcp/policy"
)

// policyCall describes a call to policy. Its arguments are decoded only if an expression asks.
func (x *exchange) policyCall(call *openapi.Call) policy.Call {
	return policy.Call{Caller: x.named(), Tool: x.tool.Policy, Arguments: sync.OnceValue(call.Arguments), AskHeld: x.askHeld}
}

// errHeld is an API that would not say how many things the caller has.
var errHeld = errors.New("the held operation failed")

func (x *exchange) askHeld(ctx context.Context, limit int) (any, error) {
	tool := x.catalog.Held[limit]
	credential := tool.Credential(x.key, x.http.Header)
	call, err := tool.Binding.Prepare(nil, x.fromClaims(ctx, tool, credential))
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %v", errHeld, tool.Name, err.Error())
	}
	request := call.Request(ctx)
	tool.Forward(x.http.Header, request.Header)
	reply, err := x.api.Send(request, credential, tool.Writes, &x.lease)
	if failure, ok := errors.AsType[*upstream.Failure](err); ok {
		return nil, fmt.Errorf("%w: %s: %s", errHeld, tool.Name, failure.Cause)
	}
	if reply.Status == http.StatusUnauthorized {
		if refusal := x.afterUnauthorized(ctx, x.api.Message(ctx, reply)); refusal != nil {
			return nil, refusal
		}
	}
	decoded, isJSON := reply.Decode()
	if !isJSON || reply.Status >= http.StatusMultipleChoices || x.api.IsError(ctx, reply) {
		return nil, fmt.Errorf("%w: %s answered %d", errHeld, tool.Name, reply.Status)
	}
	return decoded, nil
}

// notAdmitted gives policy's answer its form.
func (x *exchange) notAdmitted(err error) (mcp.Result, *mcp.Error) {
	refusal, isRefusal := errors.AsType[*policy.Refusal](err)
	_, isBroken := errors.AsType[*policy.ExpressionError](err)
	switch {
	case isBroken:
		return x.failure(err), nil
	case errors.Is(err, errHeld):
		x.logs.general.Warn("a limit could not be checked", "request_id", x.requestID(), "cause", x.redact(err.Error()))
		return x.ends(noReply, mcp.ErrorResult(x.tool.Name+" was not called, as a limit could not be checked with the API. Try again shortly.")), nil
	case !isRefusal:
		return mcp.Result{}, x.refusalFor(err)
	case x.shown.IsZero() && x.config.Auth != nil && (refusal.Status == policy.PlanRequired || refusal.Status == policy.LimitReached):
		return mcp.Result{}, x.unauthorized("That is all that is open without signing in.")
	case refusal.RetryAfter > 0 && x.config.Policy.OverLimit == "http":
		tooMany := mcp.RetryLater(http.StatusTooManyRequests, refusal.RetryAfter, refusal.Message)
		tooMany.Data = refusal
		return mcp.Result{}, tooMany
	default:
		return x.ends(outcome(refusal.Status), mcp.ErrorResult(string(mcp.Encode(refusal)))), nil
	}
}

// passOnLimit returns the API's own 429 as ours.
func (x *exchange) passOnLimit(ctx context.Context, reply *upstream.Reply) *mcp.Error {
	const unlessTold = 60
	seconds, err := strconv.Atoi(reply.RetryAfter)
	if at, dateErr := http.ParseTime(reply.RetryAfter); dateErr == nil {
		seconds = int(time.Until(at).Seconds()) + 1
	} else if err != nil {
		seconds = unlessTold
	}
	return mcp.RetryLater(http.StatusTooManyRequests, max(0, seconds), "The API's own limit is reached: "+x.api.Message(ctx, reply))
}

// trimmer returns what lets a ticket cut a reply, or nil if it has no need to.
func trimmer(ticket *policy.Ticket) *upstream.Trimmer {
	if ticket == nil || !ticket.Trims() {
		return nil
	}
	return &upstream.Trimmer{Withholds: ticket.Cuts(), Trim: func(ctx context.Context, reply any) (any, []byte, error) {
		trimmed, more, err := ticket.Trim(ctx, reply)
		if more == nil {
			return trimmed, nil, err
		}
		return trimmed, mcp.Encode(more), nil
	}}
}
