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
	"restmcp/adapter/internal/budget"
	"restmcp/adapter/internal/catalog"
	"restmcp/adapter/internal/mcp"
	"restmcp/adapter/internal/upstream"
	"restmcp/openapi"
	"restmcp/policy"
)

// call is the one pipeline that every way of calling a tool passes, so that none
// can skip a check: tool, access, credential, arguments, admit, and then send.
func (x *exchange) call() (result mcp.Result, refusal *mcp.Error) {
	defer x.survivePanic(&result)

	if x.shown.IsZero() && !x.catalog.HasAnonymous && !x.gate.OpensLists() {
		return result, x.unauthorized(needsCredential) // before any work on a stranger's arguments
	}
	target, unknown := x.visible().Resolve(x.request.Tool, x.request.Arguments)
	x.tool = target.Tool
	switch refusal = cmp.Or(x.authorize(target), unknown); {
	case refusal != nil:
		return result, refusal
	case target.IsStatus:
		return x.runStatus(target.Arguments)
	case x.tool == nil:
		return x.ends(outcomeOf(target.Answer, invalidArguments), target.Answer), nil
	}
	ctx, cancel := x.callContext()
	defer cancel()

	if x.token != nil && x.key.IsZero() {
		if err := x.useCredential(x.token.Credential(ctx)); err != nil {
			return result, x.refusalFor(err)
		}
	}
	call, err := x.prepare(ctx, target.Arguments)
	if err != nil {
		return x.failure(err), nil
	}
	defer x.watch(ctx, call).Stop()

	out := outgoing{shape: upstream.Shape{Tool: x.tool.Name, Result: x.tool.Result, Select: target.Select, Selectable: target.Selectable}}
	if !x.tool.Policy.IsFree() {
		if out.ticket, err = x.policy.Admit(ctx, x.policyCall(call)); err != nil {
			return x.notAdmitted(err)
		}
		out.shape.Trimmer = trimmer(out.ticket)
	}
	if x.tool.DetachAfter > 0 && !x.shown.IsZero() && !x.mustFinish {
		return x.sendDetachably(ctx, call, out)
	}
	return x.send(ctx, call, out)
}

func (x *exchange) prepare(ctx context.Context, arguments []byte) (*openapi.Call, error) {
	return x.tool.Binding.Prepare(arguments, x.fromClaims(ctx, x.tool, x.credential()))
}

// credential returns what the caller shows the API for x.tool.
func (x *exchange) credential() auth.Credential { return x.tool.Credential(x.key, x.http.Header) }

// outgoing is what an admitted call takes along.
type outgoing struct {
	ticket *policy.Ticket // nil if no policy applies
	shape  upstream.Shape
}

// send is the rest of the pipeline: request and credential, the API, trim, result.
func (x *exchange) send(ctx context.Context, call *openapi.Call, out outgoing) (result mcp.Result, refusal *mcp.Error) {
	request := call.Request(ctx)
	x.tool.Forward(x.http.Header, request.Header)
	x.path = request.URL.RawPath
	span := x.startAPISpan(request)
	reply, err := x.api.Send(request, x.credential(), x.tool.Writes, &x.lease)
	if err == nil {
		x.status = reply.Status
	}
	endAPISpan(span, x.status)
	switch {
	case errors.Is(err, budget.ErrSpent) && !x.tool.Writes: // A 503 would invite a write's repetition.
		return result, outOfMemory()
	case err != nil:
		return x.failure(err), nil
	case reply.Status == http.StatusUnauthorized:
		x.refund(ctx, out.ticket)
		refusal = x.afterUnauthorized(ctx, x.api.Message(ctx, reply))
	case reply.Status == http.StatusTooManyRequests && x.config.Policy.OverLimit == "http":
		refusal = x.passOnLimit(ctx, reply)
	}
	if refusal != nil {
		return result, refusal
	}
	if result, err = x.api.Result(ctx, reply, out.shape); err != nil {
		return x.failure(err), nil
	}
	return x.ends(outcomeOf(result, apiError), result), nil
}

func (x *exchange) refund(ctx context.Context, ticket *policy.Ticket) {
	if ticket == nil {
		return
	}
	if err := ticket.Refund(ctx); err != nil {
		x.logs.general.Warn("a call that was not made stays counted", "request_id", x.requestID(), "cause", err.Error())
	}
}

// watch reports progress while the call lasts.
func (x *exchange) watch(ctx context.Context, call *openapi.Call) *mcp.Progress {
	words := "Still working"
	if texts := x.tool.Progress; len(texts) > 1 {
		words = cmp.Or(texts.In(x.policy.Language(ctx, x.policyCall(call))), words)
	} else {
		words = cmp.Or(texts.In(""), words)
	}
	return x.wire.Watch(x.w, x.http.Header, &x.request, words)
}

// callContext ends with the tool's timeout or the connection. A legacy client
// may drop its connection without meaning to cancel, so its writes run on.
func (x *exchange) callContext() (context.Context, context.CancelFunc) {
	ctx := x.http.Context()
	if x.tool.Writes && !x.request.IsModern() && !x.gate.IsLocal() {
		ctx = context.WithoutCancel(ctx)
	}
	return context.WithTimeout(ctx, x.tool.Timeout)
}

// fromClaims returns the arguments that rules take from the caller's claims. One
// that is null or fails is left out, which refuses the call.
func (x *exchange) fromClaims(ctx context.Context, tool *catalog.Tool, credential auth.Credential) map[string]json.RawMessage {
	if tool.From == nil {
		return nil
	}
	claims := x.caller.Claims
	if claims == nil {
		claims = credential.Claims()
	}
	supplied := make(map[string]json.RawMessage, len(tool.From))
	for name, query := range tool.From {
		if value, err := query.Run(ctx, claims); err != nil {
			x.logs.general.Warn("a rule's from expression failed on the claims", "request_id", x.requestID(), "tool", tool.Name, "argument", name)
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
func (x *exchange) redact(text string) string { return x.secrets().Redact(text) }

func (x *exchange) secrets() upstream.Secrets {
	credential := auth.Credential{Key: x.key}
	if x.tool != nil {
		credential = x.credential()
	}
	return append(credential.Secrets(), x.shown.Token)
}
