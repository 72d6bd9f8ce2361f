package mockserver

import (
	"sync"
	"time"
)

// background holds the work that outlives its request, so that a reset can cancel it and a shutdown await it.
type background struct {
	mu        sync.Mutex
	cancelled chan struct{}
	closed    bool
	running   sync.WaitGroup
}

func newBackground() *background { return &background{cancelled: make(chan struct{})} }

// start runs work on a goroutine, unless the server is closed.
func (b *background) start(work func()) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		b.running.Go(work)
	}
	return !b.closed
}

// sleep reports whether the time passed without a cancellation.
func (b *background) sleep(duration time.Duration) bool {
	if duration <= 0 {
		return true
	}
	b.mu.Lock()
	cancelled := b.cancelled
	b.mu.Unlock()
	select {
	case <-time.After(duration):
		return true
	case <-cancelled:
		return false
	}
}

// cancel wakes everything that sleeps now.
func (b *background) cancel() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		close(b.cancelled)
		b.cancelled = make(chan struct{})
	}
}

// close cancels all work, refuses any more, and waits for it to end.
func (b *background) close() {
	b.mu.Lock()
	if !b.closed {
		b.closed = true
		close(b.cancelled)
	}
	b.mu.Unlock()
	b.running.Wait()
}
