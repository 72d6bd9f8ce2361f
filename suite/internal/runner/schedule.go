package runner

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/idemspec/idemspec/suite/internal/payload"
)

// targetsAtOnce is how many targets are checked at a time. Their requests share [client.MaxInFlight].
const targetsAtOnce = 8

// CheckAll runs every selected check on every target, and cleans up after each. Targets that cannot disturb any
// other go first, side by side. Of the rest, those that share a host take turns.
func (r *Run) CheckAll(ctx context.Context) {
	var independent, others [][]*operation
	for _, o := range r.operations {
		if o.isIndependent() {
			independent = append(independent, []*operation{o})
		} else {
			others = joinQueue(others, o)
		}
	}
	for _, queues := range [][][]*operation{independent, others} {
		var group errgroup.Group
		group.SetLimit(targetsAtOnce)
		for _, queue := range queues {
			group.Go(func() error {
				for _, o := range queue {
					o.checkAll(ctx)
					o.cleanUp(ctx)
				}
				return nil
			})
		}
		_ = group.Wait() // what goes wrong is in the results
	}
}

// isIndependent reports whether the target's checks count nothing, and change only what they create. A new token
// may end the old one, and a parameter may name a thing that another target changes.
func (o *operation) isIndependent() bool {
	t := o.target
	namesThing := slices.ContainsFunc(slices.Collect(maps.Values(t.Given.Params)), func(value string) bool {
		return len(payload.References(value)) == 0
	})
	return !o.needsWholeRun() && !t.HasCounter() && !t.HasClock() && len(t.Between) == 0 && t.Given.Token == nil &&
		!namesThing && (t.Sample.Method == http.MethodPost || t.HasSetup())
}

// needsWholeRun reports whether no target at all may be checked beside this one. Under a cap, it is better to finish
// some than to begin all.
func (o *operation) needsWholeRun() bool {
	config := o.run.config
	return o.target.Given.Restart != nil || len(o.target.Given.CounterFuncs) > 0 || config.StateFile != "" ||
		config.MaxExecutions+config.MaxRequests > 0
}

// joinQueue puts an operation at the end of one queue, with all those that it must not overlap.
func joinQueue(queues [][]*operation, o *operation) (joined [][]*operation) {
	var own []*operation
	for _, queue := range queues {
		if slices.ContainsFunc(queue, o.disturbs) {
			own = append(own, queue...)
		} else {
			joined = append(joined, queue)
		}
	}
	return append(joined, append(own, o))
}

func (o *operation) disturbs(other *operation) bool {
	return o.needsWholeRun() || other.needsWholeRun() || slices.ContainsFunc(o.target.Addresses(), other.target.Names)
}
