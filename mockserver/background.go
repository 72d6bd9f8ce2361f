package mockserver

import (
	"sync"
	"time"
)

const maxBackground = 10_000

// background holds the work that outlives its request, so that a reset can cancel it and a shutdown await it.
type background struct {
	mu      sync.Mutex
	next    cancellation
	closed  bool
	count   int
	running sync.WaitGroup
}

// A cancellation is closed when the work that holds it is to stop.
type cancellation chan struct{}

func newBackground() *background { return &background{next: make(cancellation)} }

// start runs work on a goroutine, unless there is too much or the server is closed.
func (b *background) start(work func()) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed || b.count == maxBackground {
		return false
	}
	b.count++
	b.running.Go(func() {
		work()
		b.mu.Lock()
		defer b.mu.Unlock()
		b.count--
	})
	return true
}

// cancellation returns the one for a request that comes now.
func (b *background) cancellation() cancellation {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.next
}

// cancel stops the work of all requests so far.
func (b *background) cancel() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.closed {
		close(b.next)
		b.next = make(cancellation)
	}
}

// close cancels all work, refuses any more, and waits for it to end.
func (b *background) close() {
	b.mu.Lock()
	if !b.closed {
		b.closed = true
		close(b.next)
	}
	b.mu.Unlock()
	b.running.Wait()
}

// sleep reports whether the time passed without the cancellation.
func (c cancellation) sleep(duration time.Duration) bool {
	if duration <= 0 {
		return true
	}
	select {
	case <-time.After(duration):
		return true
	case <-c:
		return false
	}
}
