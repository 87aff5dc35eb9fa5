package adapter

import (
	"time"

	"restmcp/adapter/internal/authserver"
)

// WithClock sets the clock of tokens, grants and the store.
func (o Options) WithClock(now func() time.Time) Options {
	o.now = now
	return o
}

// WithBudget sets what buffered requests and replies may take together.
func (o Options) WithBudget(bytes int64) Options {
	o.maxBuffered = bytes
	return o
}

// WithNetwork sets how clients' metadata documents are reached.
func (o Options) WithNetwork(network authserver.Network) Options {
	o.network = network
	return o
}
