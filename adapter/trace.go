package adapter

import (
	"context"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"restmcp/adapter/internal/mcp"
)

// Spans hold names from the description and the config, and never an argument, a URL or a caller.

// startCallSpan continues the client's trace: that of _meta, or else of the HTTP request.
func (x *exchange) startCallSpan() {
	if x.tracer == nil || x.request.Method != mcp.MethodCallTool {
		return
	}
	carrier := http.Header{}
	if x.request.ContinueTrace(carrier); len(carrier) == 0 {
		carrier = x.http.Header
	}
	parent := propagation.TraceContext{}.Extract(x.http.Context(), propagation.HeaderCarrier(carrier))
	_, x.span = x.tracer.Start(parent, mcp.MethodCallTool, trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(x.began))
}

func (x *exchange) endCallSpan() {
	if x.span == nil {
		return
	}
	tool := x.knownToolName()
	x.span.SetName(strings.TrimSpace(mcp.MethodCallTool + " " + tool))
	x.span.SetAttributes(
		attribute.String("mcp.method.name", mcp.MethodCallTool),
		attribute.String("mcp.protocol.version", x.request.Version),
		attribute.String("gen_ai.tool.name", tool),
		attribute.String("restmcp.outcome", string(x.outcome)),
		attribute.String("restmcp.request_id", x.requestID()),
	)
	if x.outcome != succeeded && x.outcome != handedBack {
		x.span.SetAttributes(attribute.String("error.type", string(x.outcome)))
		x.span.SetStatus(codes.Error, string(x.outcome))
	}
	x.span.End()
}

// startAPISpan puts the trace into a request to the API. Without a tracer it passes on the client's, and returns nil.
func (x *exchange) startAPISpan(request *http.Request) trace.Span {
	if x.span == nil {
		x.request.ContinueTrace(request.Header)
		return nil
	}
	op := x.tool.Operation
	ctx, span := x.tracer.Start(trace.ContextWithSpan(context.Background(), x.span), op.Method+" "+op.Path,
		trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
			attribute.String("http.request.method", op.Method),
			attribute.String("url.template", op.Path),
			attribute.String("server.address", request.URL.Hostname()),
		))
	propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(request.Header))
	return span
}

// endAPISpan takes the status of the API's reply, or 0 if there was none.
func endAPISpan(span trace.Span, status int) {
	if span == nil {
		return
	}
	if status != 0 {
		span.SetAttributes(attribute.Int("http.response.status_code", status))
	}
	if status == 0 || status >= http.StatusBadRequest {
		span.SetStatus(codes.Error, "")
	}
	span.End()
}
