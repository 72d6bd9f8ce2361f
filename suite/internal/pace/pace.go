// Package pace spaces a run's requests: by the rate that the user set, and further when the target asks.
package pace

import (
	"cmp"
	"context"
	"sync"
	"time"
)

const (
	// firstInterval is the spacing after a first 429. It doubles until the target is content.
	firstInterval = 50 * time.Millisecond
	// unstatedWait is the pause after a 429 that names none.
	unstatedWait = time.Second
)

// A Pacer hands out turns to send. It is safe for concurrent use.
type Pacer struct {
	turn chan struct{}

	mu       sync.Mutex
	interval time.Duration
	least    time.Duration // the interval that the user set, or that a target which limits may expect
	last     time.Time     // when the latest turn was given
	resume   time.Time     // when the target wants to hear from us again
	slowed   time.Time     // when the interval last grew
}

// New returns a pacer for an average of perSecond requests. Zero sets no limit of its own.
func New(perSecond float64) *Pacer {
	p := &Pacer{turn: make(chan struct{}, 1)}
	if perSecond > 0 {
		p.interval = time.Duration(float64(time.Second) / perSecond)
		p.least = p.interval
	}
	return p
}

// Paced reports whether requests are being spaced.
func (p *Pacer) Paced() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.interval > 0
}

// Wait returns when a number of requests may leave together. They earn that by a rest as long as their turns.
func (p *Pacer) Wait(ctx context.Context, requests int) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for {
		wait := p.take(requests)
		if wait <= 0 {
			return context.Cause(ctx)
		}
		if err := Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// take takes the turn if it is due, or says how long it is until then.
func (p *Pacer) take(requests int) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	rest := time.Duration(requests) * p.interval
	wait := max(time.Until(p.last.Add(rest)), time.Until(p.resume.Add(rest-p.interval)))
	if wait <= 0 {
		p.last = time.Now()
	}
	return wait
}

// Pause stops all requests for as long as a 429 asked.
func (p *Pacer) Pause(retryAfter time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if retryAfter == 0 {
		retryAfter = unstatedWait
	}
	if resume := time.Now().Add(retryAfter); resume.After(p.resume) {
		p.resume = resume
	}
}

// SlowDown widens the spacing, because the request that left at sent was limited. Requests that were
// already on their way when it last grew say nothing new.
func (p *Pacer) SlowDown(sent time.Time, retryAfter time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if sent.Before(p.slowed) {
		return
	}
	enough := max(retryAfter, unstatedWait) * 21 / 20
	p.interval = max(p.interval, min(max(2*p.interval, firstInterval), enough))
	p.slowed, p.least = time.Now(), cmp.Or(p.least, firstInterval/4)
}

// SpeedUp narrows the spacing a little after a request was admitted, so that a few early 429s do not last for good.
func (p *Pacer) SpeedUp() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.interval = max(p.least, p.interval-p.interval/50)
}

// Sleep waits for a duration, unless the context ends first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
