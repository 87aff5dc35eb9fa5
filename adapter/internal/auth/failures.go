package auth

import (
	"fmt"
	"net/netip"
	"sync"
	"time"
)

const (
	maxFailures   = 30 // of one address, in one window
	failureWindow = time.Minute
	// maxAddresses bounds the table. Once it is full, further addresses share one count.
	maxAddresses = 100_000
)

// TooManyFailures is the refusal of an address that keeps showing bad credentials.
type TooManyFailures struct{ RetryAfter time.Duration }

func (e *TooManyFailures) Error() string {
	return fmt.Sprintf("More than %d credentials from this address were refused in a minute.", maxFailures)
}

// A failureLimit counts in one window for all addresses, which starts at the first failure.
type failureLimit struct {
	mu     sync.Mutex
	ends   time.Time
	counts map[string]int
}

func newFailureLimit() *failureLimit { return &failureLimit{counts: map[string]int{}} }

// Network returns what counts as one caller's address: for IPv6, its /64.
func Network(address string) string {
	ip, err := netip.ParseAddr(address)
	if err != nil {
		return address
	}
	if ip = ip.Unmap().WithZone(""); ip.Is4() {
		return ip.String()
	}
	return netip.PrefixFrom(ip, 64).Masked().String()
}

func (l *failureLimit) keyOf(address string) string {
	network := Network(address)
	if l.counts[network] == 0 && len(l.counts) >= maxAddresses {
		return ""
	}
	return network
}

func (l *failureLimit) check(address string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if left := time.Until(l.ends); left > 0 && l.counts[l.keyOf(address)] >= maxFailures {
		return &TooManyFailures{left}
	}
	return nil
}

func (l *failureLimit) count(address string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now(); !now.Before(l.ends) {
		l.ends, l.counts = now.Add(failureWindow), map[string]int{}
	}
	l.counts[l.keyOf(address)]++
}
