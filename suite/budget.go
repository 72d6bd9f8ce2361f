package suite

import (
	"fmt"
	"sync"
)

// A budget is the cap on a run's executions. A request holds one from before it is sent until its answer
// shows whether it executed, so the cap stands even if the target executes everything.
type budget struct {
	mu          sync.Mutex
	changed     sync.Cond
	limit       int
	spent, held int
	exhausted   bool
}

func newBudget(limit int) *budget {
	b := &budget{limit: limit}
	b.changed.L = &b.mu
	return b
}

// hold takes up to want executions, waiting for requests in flight that may give some back. It returns
// how many it took, or 0 if there are fewer than least.
func (b *budget) hold(want, least int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.held > 0 && b.limit-b.spent-b.held < want {
		b.changed.Wait()
	}
	taken := min(want, b.limit-b.spent-b.held)
	if taken < least {
		b.exhausted = true
		return 0
	}
	b.held += taken
	return taken
}

// settle gives back what was held, and spends what executed. That is negative for a request that was
// later found not to have.
func (b *budget) settle(held, executed int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held, b.spent = b.held-held, b.spent+executed
	b.changed.Broadcast()
}

func (b *budget) cutShort() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.exhausted
}

func (b *budget) complaint() string {
	return fmt.Sprintf("the cap of %d executions cut the run short; raise --max-executions", b.limit)
}
