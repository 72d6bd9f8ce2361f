package sqlstore

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
)

// A Schedule makes n calls, and returns when all have.
type Schedule func(n int, call func(i int))

// Schedules has one for each kind of call.
type Schedules struct{ Claim, ClaimStale, Renew, Commit, Release Schedule }

// Together gives schedules that put the calls into one batch, in the order of i.
func (s *Store) Together() Schedules {
	return Schedules{
		s.claims.together, s.staleKeys.together, s.renewals.together, s.commits.together, s.releases.together,
	}
}

// ForbidFailedBatches fails the spec if a batch fails, which its requests would hide by trying alone.
func (s *Store) ForbidFailedBatches() {
	var failures atomic.Int64
	s.lookUps.countFailures(&failures)
	s.claims.countFailures(&failures)
	s.renewals.countFailures(&failures)
	s.commits.countFailures(&failures)
	s.releases.countFailures(&failures)
	s.staleKeys.countFailures(&failures)
	s.abandonedKeys.countFailures(&failures)
	ginkgo.DeferCleanup(func() { gomega.Expect(failures.Load()).To(gomega.BeZero(), "failed batches") })
}

func (b *batcher[Request]) countFailures(failures *atomic.Int64) {
	work := b.work
	b.work = func(db session, requests []Request) error {
		err := work(db, requests)
		if err != nil {
			ginkgo.GinkgoWriter.Println(err)
			failures.Add(1)
		}
		return err
	}
}

func (b *batcher[Request]) together(n int, call func(i int)) {
	var calls sync.WaitGroup
	b.turn <- struct{}{}
	for i := range n {
		before, returned := b.waiting(), make(chan struct{})
		calls.Go(func() {
			defer ginkgo.GinkgoRecover()
			defer close(returned)
			call(i)
		})
		gomega.Eventually(func() bool {
			select {
			case <-returned: // it needed no write
				return true
			default:
				return b.waiting() > before
			}
		}).WithPolling(100 * time.Microsecond).Should(gomega.BeTrue())
	}
	<-b.turn
	calls.Wait()
}

func (b *batcher[Request]) waiting() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		return 0
	}
	return len(b.open.requests)
}
