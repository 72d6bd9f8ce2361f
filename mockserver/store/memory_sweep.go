package store

import (
	"context"
	"runtime"
	"time"
)

// sweepBatch is how many entries a sweep looks at before it lets requests in.
const sweepBatch = 1024

// Sweep implements [Store].
func (m *Memory) Sweep(context.Context) error {
	m.sweeping.Lock()
	defer m.sweeping.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()

	// After a reset, the sweep goes on harmlessly in the contents that were thrown away.
	c, now := m.contents, m.now()
	for _, e := range c.running {
		c.alive(e, time.Now())
	}
	if !c.nextExpiry.passed(now) {
		return nil
	}
	c.nextExpiry = never

	// A table may change while it is ranged over, so long as each step holds the lock.
	seen := 0
	pause := func() {
		if seen++; seen%sweepBatch == 0 {
			m.mu.Unlock()
			runtime.Gosched()
			m.mu.Lock()
		}
	}
	for key, r := range c.results.all() {
		if r.hasResponse() && c.isDue(r.expires, now) {
			c.expire(key, r)
		}
		pause()
	}
	for _, a := range c.accounts {
		for _, objects := range a.collections {
			for id, o := range objects.all() {
				if c.isDue(o.expires, now) {
					c.remove(objects, id, o)
				}
				pause()
			}
		}
	}
	return nil
}

// isDue reports whether something has expired. If not, it notes when a sweep is needed for it.
func (c *contents) isDue(expires instant, now time.Time) bool {
	if !expires.passed(now) {
		c.nextExpiry = min(c.nextExpiry, expires)
	}
	return expires.passed(now)
}
