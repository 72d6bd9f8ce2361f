package mockserver

import (
	"maps"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
)

func (s *Server) limit(r *seam.Request) *seam.Response {
	c := callOf(r)
	if c.plan.Rate == 0 {
		return nil
	}
	wait := s.buckets.take(c.route.ledger(r.Account), c.plan)
	if wait == 0 {
		return nil
	}
	// The audit needs to know which request this was. A large one is not worth reading for that.
	if length := r.HTTP.ContentLength; r.Contract != nil && length >= 0 && length < smallBody {
		_ = s.read(r) == nil && s.validate(r) == nil && s.readKey(r) == nil
	}
	return s.rateLimited(r, wait)
}

func (s *Server) rateLimited(r *seam.Request, wait time.Duration) *seam.Response {
	return s.rejectFor(r, problem.RateLimit, wait, "The account is over its rate limit.")
}

// buckets holds a token bucket for each account that has called lately. They run on real time.
type buckets struct {
	mu        sync.Mutex
	byAccount map[string]*rate.Limiter
}

// take spends a token, or says how long it is until there is one.
func (b *buckets) take(account string, plan Plan) (wait time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	bucket := b.byAccount[account]
	if bucket == nil || bucket.Limit() != rate.Limit(plan.Rate) || bucket.Burst() != plan.Burst {
		bucket = rate.NewLimiter(rate.Limit(plan.Rate), plan.Burst)
		b.byAccount[account] = bucket
	}
	now := time.Now()
	if bucket.AllowN(now, 1) {
		return 0
	}
	return time.Duration(math.Ceil((1 - bucket.TokensAt(now)) / plan.Rate * float64(time.Second)))
}

// sweep forgets the full buckets, which are as good as new.
func (b *buckets) sweep() {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.byAccount, func(_ string, bucket *rate.Limiter) bool { return bucket.Tokens() >= float64(bucket.Burst()) })
}

func (b *buckets) reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.byAccount = map[string]*rate.Limiter{}
}
