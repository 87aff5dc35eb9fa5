package adapter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"restmcp/adapter/internal/auth"
	"restmcp/adapter/internal/mcp"
)

// newLocalExchange is for the user who started the process. They have no headers, so no Origin.
func (a *Adapter) newLocalExchange(ctx context.Context, w http.ResponseWriter, credential string) *exchange {
	s, r := *a.current.Load(), &http.Request{}
	s.gate, r.Header = s.gate.Local(credential)
	return s.newExchange(w, r.WithContext(ctx), func() string { return "local" })
}

// Call makes one call for the local user, and waits for its end. credential is their key or token, or "".
// The text is the result's content, with a block that is not text as its JSON. isError is the
// result's own; err is for a call that was refused, such as one with a bad credential.
//
// With Options.DryRun the text is the HTTP request that would be sent, its credential masked.
func (a *Adapter) Call(ctx context.Context, tool string, arguments []byte, credential string) (text string, isError bool, err error) {
	x := a.newLocalExchange(ctx, mcp.NewLines(io.Discard).Answer(nil), credential)
	defer x.lease.Release()
	x.mustFinish = true
	var result mcp.Result
	var refusal *mcp.Error
	if x.request, refusal = x.wire.ReadCall(tool, arguments); refusal == nil {
		result, refusal = x.callOnce()
	}
	if refusal != nil {
		return "", false, errors.New(refusal.Message)
	}
	return result.Text(), result.IsError, nil
}

func (x *exchange) callOnce() (result mcp.Result, refusal *mcp.Error) {
	if x.options.DryRun {
		return x.preview()
	}
	x.startCallSpan()
	defer x.endCallSpan()
	if refusal = x.authenticate(); refusal == nil {
		result, refusal = x.call()
	}
	if refusal != nil {
		x.recordRefusal(refusal)
	} else {
		x.record()
	}
	return result, refusal
}

// preview takes the pipeline's steps that make a request, and writes that out. It asks
// the API who is calling only where an argument comes from the claims.
func (x *exchange) preview() (mcp.Result, *mcp.Error) {
	target, refusal := x.catalog.Resolve(x.request.Tool, x.request.Arguments)
	x.tool = target.Tool
	switch {
	case refusal != nil, target.Answer.IsError:
		return target.Answer, refusal
	case x.tool == nil:
		return mcp.ErrorResult(x.request.Tool + " sends no request to the API."), nil
	case x.tool.From != nil:
		refusal = x.authenticate()
	default:
		refusal = x.readCredential()
	}
	if refusal != nil {
		return mcp.Result{}, refusal
	}
	ctx := x.http.Context()
	call, err := x.prepare(ctx, target.Arguments)
	if err != nil {
		return x.failure(err), nil
	}
	request := call.Request(ctx)
	if !x.shown.IsZero() || x.config.Auth != nil && !x.tool.Anonymous {
		x.credential().Masked().Apply(request)
	}

	return mcp.Result{Content: []mcp.Block{{Kind: mcp.Text, Data: []byte(x.redact(describeRequest(request)))}}}, nil
}

// secretName matches a constant header that is the operator's secret, such as a gateway's.
var secretName = regexp.MustCompile(`(?i)secret|token|password|signature`)

func describeRequest(request *http.Request) string {
	var text strings.Builder
	fmt.Fprintln(&text, request.Method, request.URL)
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		value := strings.Join(request.Header[name], ", ")
		if secretName.MatchString(name) && !strings.Contains(value, auth.Mask) {
			value = auth.Mask
		}
		fmt.Fprintf(&text, "%s: %s\n", name, value)
	}
	if request.Body != nil {
		text.WriteByte('\n')
		_, _ = io.Copy(&text, request.Body) // It is in memory.
	}
	return text.String()
}
