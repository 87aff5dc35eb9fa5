package adapter

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/itchyny/gojq"

	"restmcp/adapter/internal/auth"
	"restmcp/adapter/internal/mcp"
	"restmcp/adapter/internal/upstream"
	"restmcp/openapi"
)

// call is the one pipeline that every way of calling a tool passes, so that none
// can skip a check: tool, access, credential, arguments, request, send, result.
func (x *exchange) call() (result mcp.Result, refusal *mcp.Error) {
	defer x.survivePanic(&result)

	if x.shown.IsZero() && !x.catalog.HasAnonymous && !x.gate.OpensLists() {
		return result, x.unauthorized(needsCredential) // before any work on a stranger's arguments
	}
	target, unknown := x.catalog.Resolve(x.request.Tool, x.request.Arguments)
	x.tool = target.Tool
	if refusal = cmp.Or(x.authorize(), unknown); refusal != nil {
		return result, refusal
	}
	if x.tool == nil {
		return x.ends(outcomeOf(target.Answer, invalidArguments), target.Answer), nil
	}
	ctx, cancel := x.callContext()
	defer cancel()
	if x.token != nil && x.key.IsZero() {
		if err := x.useCredential(x.token.Credential(ctx)); err != nil {
			return result, x.refusalFor(err)
		}
	}
	credential := x.tool.Credential(x.key, x.http.Header)

	call, err := x.tool.Binding.Prepare(target.Arguments, x.fromClaims(ctx, credential))
	if err != nil {
		return x.failure(err), nil
	}

	request := call.Request(ctx)
	x.tool.Forward(x.http.Header, request.Header)
	x.request.ContinueTrace(request.Header)
	x.path = request.URL.RawPath
	reply, err := x.api.Send(request, credential, x.tool.Writes)
	if err != nil {
		return x.failure(err), nil
	}
	if x.status = reply.Status; reply.Status == http.StatusUnauthorized {
		if refusal = x.afterUnauthorized(ctx, x.api.Message(ctx, reply)); refusal != nil {
			return result, refusal
		}
	}

	shape := upstream.Shape{Tool: x.tool.Name, Result: x.tool.Result, Select: target.Select, Selectable: target.Selectable}
	if result, err = x.api.Result(ctx, reply, shape); err != nil {
		// jq's own message would quote the reply.
		return x.failure(errors.New("the rule's result expression failed on the reply")), nil
	}
	return x.ends(outcomeOf(result, apiError), result), nil
}

// callContext ends with the tool's timeout or the connection. A legacy client
// may drop its connection without meaning to cancel, so its writes run on.
func (x *exchange) callContext() (context.Context, context.CancelFunc) {
	ctx := x.http.Context()
	if x.tool.Writes && !x.request.IsModern() {
		ctx = context.WithoutCancel(ctx)
	}
	return context.WithTimeout(ctx, x.tool.Timeout)
}

// fromClaims returns the arguments that rules take from the caller's claims. One
// that is null or fails is left out, which refuses the call.
func (x *exchange) fromClaims(ctx context.Context, credential auth.Credential) map[string]json.RawMessage {
	if x.tool.From == nil {
		return nil
	}
	claims := x.caller.Claims
	if claims == nil {
		claims = credential.Claims()
	}
	supplied := make(map[string]json.RawMessage, len(x.tool.From))
	for name, query := range x.tool.From {
		if value, err := query.Run(ctx, claims); err != nil {
			x.logs.general.Warn("a rule's from expression failed on the claims", "request_id", x.requestID(), "tool", x.tool.Name, "argument", name)
		} else if value != nil {
			supplied[name], _ = gojq.Marshal(value)
		}
	}
	return supplied
}

// failure is the one place where an error becomes a result.
func (x *exchange) failure(err error) mcp.Result {
	if faults, ok := errors.AsType[*openapi.ArgumentError](err); ok {
		text := fmt.Sprintf("%s was not called. Mend the arguments and try again:\n%v", x.tool.Name, faults)
		return x.ends(invalidArguments, mcp.ErrorResult(x.redact(text)))
	}
	if failure, ok := errors.AsType[*upstream.Failure](err); ok {
		if x.http.Context().Err() != nil {
			return x.ends(cancelled, mcp.ErrorResult(failure.Message))
		}
		x.logs.general.Warn("the API gave no reply", "request_id", x.requestID(), "tool", x.tool.Name, "cause", failure.Cause)
		return x.ends(noReply, mcp.ErrorResult(failure.Message))
	}
	x.logs.general.Error("internal fault", "request_id", x.requestID(), "tool", x.toolName(), "cause", x.redact(err.Error()))
	text := "The server failed; its operator can look up the request id " + x.requestID() + "."
	if x.path != "" && x.tool.Writes {
		text += " The change may have been applied: check before you send it again."
	}
	return x.ends(internalFault, mcp.ErrorResult(text))
}

func (x *exchange) survivePanic(result *mcp.Result) {
	if cause := recover(); cause != nil {
		*result = x.failure(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
	}
}

// redact removes the caller's key from text that they or the API had a hand in.
func (x *exchange) redact(text string) string {
	credential := auth.Credential{Key: x.key}
	if x.tool != nil {
		credential = x.tool.Credential(x.key, x.http.Header)
	}
	return upstream.Secrets(append(credential.Secrets(), x.shown.Token)).Redact(text)
}
