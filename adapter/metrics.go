package adapter

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"restmcp/adapter/internal/mcp"
)

// metrics take their labels from the config and the description alone, so that
// no caller can add a series. A nil *metrics counts nothing.
type metrics struct {
	registry  *prometheus.Registry
	calls     *prometheus.CounterVec
	durations *prometheus.HistogramVec
	refusals  *prometheus.CounterVec
}

// Admin returns the handler of /metrics, /healthz and /readyz, for a listener that
// callers cannot reach. Counting starts when it is first called.
func (a *Adapter) Admin() http.Handler {
	a.metrics.CompareAndSwap(nil, a.newMetrics())
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(a.metrics.Load().registry, promhttp.HandlerOpts{}))
	routes.HandleFunc("GET "+healthPath, serveHealth)
	routes.HandleFunc("GET "+readyPath, a.serveReadiness)
	return routes
}

func (a *Adapter) newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	gauge := func(name, help string, value func() int64) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge("restmcp_in_flight", "Requests and handed-back calls under way.", a.inFlight.Load)
	gauge("restmcp_buffered_bytes", "Memory that buffered requests and replies take.", a.buffered.Held)
	gauge("restmcp_tools", "Tools that are served.", func() int64 { return int64(len(a.current.Load().catalog.Tools)) })
	return &metrics{
		registry: registry,
		calls:    counter("restmcp_calls_total", "Tool calls that have ended.", "tool", "outcome"),
		refusals: counter("restmcp_refusals_total", "Refused requests that were not read as a tool call.", "outcome"),
		durations: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "restmcp_call_duration_seconds", Help: "Time from a tool call's arrival to its result.",
			Buckets: []float64{.005, .025, .1, .25, .5, 1, 2.5, 10, 60, 600},
		}, []string{"tool"}),
	}
}

// count counts an exchange that has its outcome. A call that is handed back counts when it ends.
func (m *metrics) count(x *exchange) {
	switch {
	case m == nil, x.outcome == handedBack:
	case x.request.Method != mcp.MethodCallTool:
		m.refusals.WithLabelValues(string(x.outcome)).Inc()
	default:
		tool := x.knownToolName()
		m.calls.WithLabelValues(tool, string(x.outcome)).Inc()
		m.durations.WithLabelValues(tool).Observe(time.Since(x.began).Seconds())
	}
}

// forget drops the series of tools that are gone.
func (m *metrics) forget(tools []string) {
	if m == nil {
		return
	}
	for _, tool := range tools {
		m.calls.DeletePartialMatch(prometheus.Labels{"tool": tool})
		m.durations.DeleteLabelValues(tool)
	}
}

// knownToolName returns the name of the tool that was called, or "" for a name of the caller's own.
func (x *exchange) knownToolName() string {
	switch {
	case x.tool != nil:
		return x.tool.Name
	case x.catalog.Offers(x.request.Tool):
		return x.request.Tool
	default:
		return ""
	}
}
