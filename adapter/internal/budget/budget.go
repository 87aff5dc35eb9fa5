// Package budget bounds the memory that buffered requests and replies take together.
package budget

import (
	"errors"
	"io"
	"sync/atomic"
)

// Errors of Lease.ReadAll.
var (
	ErrSpent    = errors.New("the memory for requests and replies is used up")
	ErrTooLarge = errors.New("the body is over its limit")
)

// A Budget counts the bytes that its leases hold. The zero value is ready to use.
type Budget struct{ held atomic.Int64 }

// Held returns the bytes that are in use.
func (b *Budget) Held() int64 { return b.held.Load() }

// Lease returns an empty Lease, which grows only while the Budget holds no more than ceiling.
func (b *Budget) Lease(ceiling int64) Lease { return Lease{budget: b, ceiling: ceiling} }

// A Lease is one call's share of a Budget. It is not safe for concurrent use.
type Lease struct {
	budget        *Budget
	ceiling, held int64
}

// Release gives back all that was read. The Lease can be used again.
func (l *Lease) Release() {
	l.budget.held.Add(-l.held)
	l.held = 0
}

// Move returns a Lease that holds what l did.
func (l *Lease) Move() Lease {
	moved := *l
	l.held = 0
	return moved
}

func (l *Lease) take(bytes int64) bool {
	if l.budget.held.Add(bytes) > l.ceiling {
		l.budget.held.Add(-bytes)
		return false
	}
	l.held += bytes
	return true
}

// ReadAll reads at most limit bytes. It makes room for expected bytes at once, if that
// is not negative, and for more only as they come.
func (l *Lease) ReadAll(r io.Reader, expected, limit int64) ([]byte, error) {
	const leastGrowth = 4 << 10
	var data []byte
	for room := expected + 1; ; room = 0 { // One more, so that the end is seen without growing.
		if len(data) == cap(data) {
			if room <= 0 {
				room = int64(max(2*len(data), leastGrowth))
			}
			if room = min(room, limit+1); !l.take(room - int64(len(data))) {
				return nil, ErrSpent
			}
			data = append(make([]byte, 0, room), data...)
		}
		n, err := r.Read(data[len(data):cap(data)])
		switch data = data[:len(data)+n]; {
		case int64(len(data)) > limit:
			return nil, ErrTooLarge
		case errors.Is(err, io.EOF):
			return data, nil
		case err != nil:
			return nil, err
		}
	}
}
