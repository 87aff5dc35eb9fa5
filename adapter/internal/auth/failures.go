package auth

import (
	"errors"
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
	maxWait      = 30 * time.Second
)

// TooManyFailures is the refusal of an address that keeps showing bad credentials.
type TooManyFailures struct{ RetryAfter time.Duration }

func (e *TooManyFailures) Error() string {
	return fmt.Sprintf("More than %d credentials from this address were refused in a minute.", maxFailures)
}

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

// A failureLimit counts in one window for all addresses, which starts at the
// first failure. An attempt under way may yet fail, so those past the limit
// wait for it: a burst of guesses gains nothing, and one of good keys loses none.
type failureLimit struct {
	mu       sync.Mutex
	ended    sync.Cond // of an attempt
	closes   time.Time // the window
	failures map[string]int
	underWay map[string]int
}

func newFailureLimit() *failureLimit {
	l := &failureLimit{failures: map[string]int{}, underWay: map[string]int{}}
	l.ended.L = &l.mu
	return l
}

func (l *failureLimit) counterOf(address string) string {
	if l.failures[address] == 0 && len(l.failures) >= maxAddresses {
		return ""
	}
	return address
}

// begin starts an attempt, which end must follow unless there is an error.
func (l *failureLimit) begin(address string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for began := time.Now(); time.Since(began) < maxWait; l.ended.Wait() {
		failures, left := l.failures[l.counterOf(address)], time.Until(l.closes)
		if left <= 0 {
			failures = 0
		}
		if failures >= maxFailures {
			return &TooManyFailures{left}
		}
		if failures+l.underWay[address] < maxFailures {
			l.underWay[address]++
			return nil
		}
	}
	return errors.New("too many callers from one address are waiting to be identified")
}

func (l *failureLimit) end(address string, failed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.ended.Broadcast()
	if l.underWay[address]--; l.underWay[address] == 0 {
		delete(l.underWay, address)
	}
	if !failed {
		return
	}
	if now := time.Now(); !now.Before(l.closes) {
		l.closes, l.failures = now.Add(failureWindow), map[string]int{}
	}
	l.failures[l.counterOf(address)]++
}
