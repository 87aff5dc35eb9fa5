package auth

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/itchyny/gojq"
)

const (
	maxIdentities = 20_000
	// maxClaimBytes is of JSON, which takes up to fifteen times as much once decoded.
	maxClaimBytes = 8 << 20
)

// A claimsCache keeps values whose size is that of their claims. It forgets the least recently used first.
type claimsCache[V any] struct {
	mu      sync.Mutex
	entries *simplelru.LRU[digest, cached[V]]
	bytes   int
}

type cached[V any] struct {
	value   V
	expires time.Time
	bytes   int
}

func newClaimsCache[V any]() *claimsCache[V] {
	c := &claimsCache[V]{}
	c.entries, _ = simplelru.NewLRU(maxIdentities, func(_ digest, gone cached[V]) { c.bytes -= gone.bytes }) // It fails only for no size.
	return c
}

func (c *claimsCache[V]) get(key digest) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, ok := c.entries.Get(key)
	return known.value, ok && time.Now().Before(known.expires)
}

func (c *claimsCache[V]) add(key digest, value V, claims map[string]any, lifetime time.Duration) {
	encoded, _ := gojq.Marshal(claims)
	now := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, cached[V]{value, now.Add(lifetime), len(encoded)})
	c.bytes += len(encoded)
	for {
		if _, oldest, ok := c.entries.GetOldest(); !ok || c.bytes <= maxClaimBytes && now.Before(oldest.expires) {
			return
		}
		c.entries.RemoveOldest()
	}
}

func (c *claimsCache[V]) remove(key digest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
}
