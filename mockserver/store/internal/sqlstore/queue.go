package sqlstore

import (
	"context"
	"fmt"
)

// A queue lets only a few claims at a time compete for a pool's connections with commits, renewals and
// health checks. The others wait in order and hold nothing. So overload delays or refuses new work, and
// does not cost running work its lease.
type queue chan struct{}

func newQueue() queue { return make(queue, 4) }

func (q queue) enter(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	select {
	case q <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting behind other claims: %w", ctx.Err())
	}
}

func (q queue) leave() { <-q }
