package auth

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/itchyny/gojq"

	"restmcp/policy"
)

const (
	maxIdentities = 20_000
	// maxClaimBytes is of JSON, which takes up to fifteen times as much once decoded.
	maxClaimBytes = 8 << 20
)

// An identityCache forgets the least recently used callers first.
type identityCache struct {
	mu      sync.Mutex
	entries *simplelru.LRU[digest, identity]
	bytes   int
}

type identity struct {
	caller  policy.Caller
	expires time.Time
	bytes   int
}

func newIdentityCache() *identityCache {
	c := &identityCache{}
	c.entries, _ = simplelru.NewLRU(maxIdentities, func(_ digest, gone identity) { c.bytes -= gone.bytes }) // It fails only for no size.
	return c
}

func (c *identityCache) get(key digest) (policy.Caller, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, ok := c.entries.Get(key)
	return known.caller, ok && time.Now().Before(known.expires)
}

func (c *identityCache) add(key digest, caller policy.Caller, lifetime time.Duration) {
	encoded, _ := gojq.Marshal(caller.Claims)
	now := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
	c.entries.Add(key, identity{caller, now.Add(lifetime), len(encoded)})
	c.bytes += len(encoded)
	for {
		if _, oldest, ok := c.entries.GetOldest(); !ok || c.bytes <= maxClaimBytes && now.Before(oldest.expires) {
			return
		}
		c.entries.RemoveOldest()
	}
}

func (c *identityCache) remove(key digest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
}
