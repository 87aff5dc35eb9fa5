package adapter

import (
	"cmp"
	"fmt"
	"net/http"
)

const (
	healthPath = "/healthz"
	readyPath  = "/readyz"
)

func serveHealth(w http.ResponseWriter, _ *http.Request) { writeProbe(w, "") }

// serveReadiness does not ask the API or the store: their outage would take every replica out at once.
func (l *lasting) serveReadiness(w http.ResponseWriter, r *http.Request) {
	switch {
	case l.draining.Load():
		writeProbe(w, "shutting down")
	case l.ready(r.Context()) != nil:
		writeProbe(w, "the issuer has not answered yet")
	default:
		writeProbe(w, "")
	}
}

func writeProbe(w http.ResponseWriter, problem string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if problem != "" {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	fmt.Fprintln(w, cmp.Or(problem, "ok"))
}
