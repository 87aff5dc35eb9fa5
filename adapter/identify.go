package adapter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"

	"restmcp/adapter/internal/auth"
	"restmcp/adapter/internal/upstream"
)

// maxClaims bounds what is kept of each caller.
const maxClaims = 64 << 10

func (x *exchange) inquiry() auth.Inquiry {
	inquiry := auth.Inquiry{Key: x.key, Forwarded: http.Header{}, Address: x.address(), Token: x.token}
	x.catalog.Identify.Forward(x.http.Header, inquiry.Forwarded)
	return inquiry
}

// askIdentity is the auth.AskFunc: it calls the identify operation.
func (s *snapshot) askIdentity(ctx context.Context, inquiry auth.Inquiry, arguments []byte) (map[string]any, error) {
	tool := s.catalog.Identify
	call, err := tool.Binding.Prepare(arguments, nil)
	if err != nil && inquiry.Token != nil && inquiry.Token.Source != nil {
		return nil, fmt.Errorf("auth.identify.arguments do not fit: %w", err) // They did when the grant was made.
	} else if err != nil {
		return nil, &auth.Rejection{Message: err.Error(), Unsure: true} // They come from the key.
	}
	ctx, cancel := context.WithTimeout(ctx, tool.Timeout)
	defer cancel()
	request := call.Request(ctx)
	maps.Copy(request.Header, inquiry.Forwarded)
	lease := s.newLease()
	defer lease.Release()
	reply, err := s.api.Send(request, tool.Credential(inquiry.Key, inquiry.Forwarded), tool.Writes, &lease)
	if failure, ok := errors.AsType[*upstream.Failure](err); ok {
		return nil, errors.New(failure.Cause)
	}

	succeeded := reply.Status < http.StatusMultipleChoices
	switch {
	case reply.Status == http.StatusUnauthorized, reply.Status == http.StatusForbidden, succeeded && s.api.IsError(ctx, reply):
		return nil, &auth.Rejection{Message: s.api.Message(ctx, reply), Unsure: reply.Status != http.StatusUnauthorized}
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
