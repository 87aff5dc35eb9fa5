package adapter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"

	"restmcp/adapter/internal/auth"
	"restmcp/adapter/internal/catalog"
	"restmcp/adapter/internal/mcp"
	"restmcp/adapter/internal/upstream"
)

// maxClaims bounds what is kept of each caller.
const maxClaims = 64 << 10

// authenticate sets the exchange's key and caller.
func (x *exchange) authenticate() *mcp.Error {
	var refusal *mcp.Error
	if x.key, refusal = x.gate.Admit(x.http.Header, &x.request); refusal != nil {
		return refusal
	}
	if x.identifier == nil || x.key.IsZero() || x.request.IsHandshake() && x.gate.OpensHandshake() {
		return nil
	}
	var err error
	if x.caller, err = x.identifier.Identify(x.http.Context(), x.inquiry()); err == nil {
		return nil
	}
	if rejection, ok := errors.AsType[*auth.Rejection](err); ok {
		return x.challenge(rejection.Message)
	}
	if limited, ok := errors.AsType[*auth.TooManyFailures](err); ok {
		return mcp.RetryLater(http.StatusTooManyRequests, int(math.Ceil(limited.RetryAfter.Seconds())), limited.Error())
	}
	x.logs.general.Warn("identify failed", "request_id", x.requestID(), "cause", err.Error())
	const retryAfter = 5
	return mcp.RetryLater(http.StatusServiceUnavailable, retryAfter, "The API could not say who you are just now; try again shortly. Request id: "+x.requestID())
}

// challenge is the 401 for a request that the API refused with these words.
func (x *exchange) challenge(message string) *mcp.Error {
	problem := "The API refused the credential: %s."
	if x.key.IsZero() {
		problem = "The API needs a credential: %s."
	}
	return x.gate.Challenge(x.http.Header, x.key, fmt.Sprintf(problem, message))
}

func (x *exchange) inquiry() auth.Inquiry {
	inquiry := auth.Inquiry{Key: x.key, Forwarded: http.Header{}, Address: x.address()}
	x.forward(x.catalog.Identify, inquiry.Forwarded)
	return inquiry
}

func (x *exchange) forward(tool *catalog.Tool, to http.Header) {
	for _, name := range tool.Forward {
		if values := x.http.Header[name]; values != nil {
			to[name] = values
		}
	}
}

// isKeyBad decides whether a 401 from the API is about the credential. Some
// endpoints answer 401 to a good one, so identify is asked afresh if there is one.
func (x *exchange) isKeyBad(ctx context.Context) bool {
	if x.identifier == nil || x.key.IsZero() {
		return true
	}
	_, err := x.identifier.Refresh(ctx, x.inquiry())
	rejection, rejected := errors.AsType[*auth.Rejection](err)
	return rejected && !rejection.Forbidden
}

// askIdentity is the auth.AskFunc: it calls the identify operation.
func (s *snapshot) askIdentity(ctx context.Context, inquiry auth.Inquiry, arguments []byte) (map[string]any, error) {
	tool := s.catalog.Identify
	call, err := tool.Binding.Prepare(arguments, nil)
	if err != nil {
		// The arguments come from the key, so it is the key that does not fit.
		return nil, &auth.Rejection{Message: err.Error()}
	}
	ctx, cancel := context.WithTimeout(ctx, tool.Timeout)
	defer cancel()
	request := call.Request(ctx)
	maps.Copy(request.Header, inquiry.Forwarded)
	reply, err := s.api.Send(request, tool.Credential(inquiry.Key, inquiry.Forwarded), tool.Writes)
	if failure, ok := errors.AsType[*upstream.Failure](err); ok {
		return nil, errors.New(failure.Cause)
	}

	succeeded := reply.Status < http.StatusMultipleChoices
	switch {
	case reply.Status == http.StatusUnauthorized, reply.Status == http.StatusForbidden, succeeded && s.api.IsError(ctx, reply):
		return nil, &auth.Rejection{Message: s.api.Message(ctx, reply), Forbidden: reply.Status == http.StatusForbidden}
	case !succeeded:
		return nil, fmt.Errorf("%s answered %d", tool.Name, reply.Status)
	case reply.Size() > maxClaims:
		return nil, fmt.Errorf("%s answered more than %d KiB; name an operation with a smaller reply", tool.Name, maxClaims>>10)
	}
	decoded, _ := reply.Decode()
	claims, ok := decoded.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("%s did not answer with a JSON object", tool.Name)
	}
	return claims, nil
}
