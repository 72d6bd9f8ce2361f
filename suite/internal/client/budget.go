package client

import (
	"fmt"
	"sync"
)

// A Budget holds the caps of a whole run. A request holds an execution from before it is sent until its answer
// shows whether it executed, so the cap stands even if the target executes everything.
type Budget struct {
	MaxExecutions, MaxRequests int

	mu      sync.Mutex
	changed sync.Cond
	// executed and held are executions. unverified counts the requests that seemed to execute nothing, and that
	// a counter has yet to confirm.
	executed, held, unverified int
	// requests were sent, and reserved are kept back for the clean-up.
	requests, reserved int
	exhausted          error
}

// NewBudget returns a budget with these caps.
func NewBudget(maxExecutions, maxRequests int) *Budget {
	b := &Budget{MaxExecutions: maxExecutions, MaxRequests: maxRequests}
	b.changed.L = &b.mu
	return b
}

// hold takes up to want executions, and returns how many. Before it takes fewer, it waits for the requests in
// flight, and calls verify, which books what a counter shows, to free the unverified ones.
func (b *Budget) hold(want, least int, verify func()) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.free() < want && b.held+b.unverified > 0 {
		if b.held > 0 {
			b.changed.Wait()
			continue
		}
		verified := b.unverified
		b.held++ // so that others wait
		b.mu.Unlock()
		verify()
		b.mu.Lock()
		b.held, b.unverified = b.held-1, b.unverified-verified
		b.changed.Broadcast()
	}
	taken := min(want, b.free())
	if taken < least {
		return 0, b.exhaust(b.MaxExecutions, "executions")
	}
	b.held += taken
	return taken, nil
}

func (b *Budget) free() int { return b.MaxExecutions - b.executed - b.held - b.unverified }

// settle gives back what was held, and books what executed. That is negative for a request that was later found
// not to have.
func (b *Budget) settle(held, executed, unverified int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held, b.executed, b.unverified = b.held-held, b.executed+executed, b.unverified+unverified
	b.changed.Broadcast()
}

// takeRequests books requests, keeps back more for the clean-up, and returns the number of the first.
func (b *Budget) takeRequests(n, reserve int) (first int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.requests+n+b.reserved+reserve > b.MaxRequests {
		return 0, b.exhaust(b.MaxRequests, "requests")
	}
	b.requests, b.reserved = b.requests+n, b.reserved+reserve
	return b.requests - n + 1, nil
}

func (b *Budget) unreserve(n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reserved -= n
}

func (b *Budget) exhaust(limit int, what string) error {
	b.exhausted = fmt.Errorf("the cap of %d %s cut the run short; raise --max-%[2]s", limit, what)
	return b.exhausted
}

// Exhausted returns an error if a cap has kept a request from being sent.
func (b *Budget) Exhausted() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.exhausted
}

// Spent returns how many executions and requests there have been.
func (b *Budget) Spent() (executions, requests int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.executed, b.requests
}
