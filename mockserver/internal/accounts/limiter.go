package accounts

import (
	"maps"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A Limiter holds a token bucket for each account that has called lately. The buckets run on real time.
type Limiter struct {
	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

// NewLimiter returns a limiter whose buckets are all full.
func NewLimiter() *Limiter { return &Limiter{buckets: map[string]*rate.Limiter{}} }

// Take spends a token, or says how long it is until there is one.
func (l *Limiter) Take(account string, plan Plan) (wait time.Duration) {
	if plan.Rate == 0 {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.buckets[account]
	if bucket == nil || bucket.Limit() != rate.Limit(plan.Rate) || bucket.Burst() != plan.Burst {
		bucket = rate.NewLimiter(rate.Limit(plan.Rate), plan.Burst)
		l.buckets[account] = bucket
	}
	now := time.Now()
	if bucket.AllowN(now, 1) {
		return 0
	}
	return time.Duration(math.Ceil((1 - bucket.TokensAt(now)) / plan.Rate * float64(time.Second)))
}

// Sweep forgets the full buckets, which are as good as new.
func (l *Limiter) Sweep() {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.buckets, func(_ string, b *rate.Limiter) bool { return b.Tokens() >= float64(b.Burst()) })
}

// Reset fills every bucket.
func (l *Limiter) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.buckets)
}

// Forget fills the buckets of some accounts.
func (l *Limiter) Forget(chosen func(account string) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.buckets, func(account string, _ *rate.Limiter) bool { return chosen(account) })
}
