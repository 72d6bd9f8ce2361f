package store

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// DefaultLease is how long a key stays busy after the process that was executing it died.
const DefaultLease = 5 * time.Second

// KeepAlive renews a claim's lease until stop is called or the claim is lost.
// An execution that ends within a third of its lease costs only a timer.
func KeepAlive(s Store, execution string, lease time.Duration) (stop func()) {
	var stopped atomic.Bool
	timer := time.AfterFunc(lease/3, func() {
		ticker := time.NewTicker(lease / 3)
		defer ticker.Stop()
		for ; !stopped.Load(); <-ticker.C {
			ctx, cancel := context.WithTimeout(context.Background(), lease)
			err := s.Renew(ctx, execution, lease)
			cancel()
			// Any other error may pass before the lease runs out.
			if errors.Is(err, ErrLost) {
				return
			}
		}
	})
	return func() {
		stopped.Store(true)
		timer.Stop()
	}
}
