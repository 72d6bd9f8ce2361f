package mockserver

import (
	"sync"
	"sync/atomic"
)

const maxBackground = 10_000

// background holds the work that outlives its request, so that a reset can cancel it and a shutdown await it.
type background struct {
	mu sync.Mutex
	// cancels has a channel for each namespace, which is closed to stop its work.
	cancels map[string]chan struct{}
	closed  bool
	count   atomic.Int64
	running sync.WaitGroup
}

func newBackground() *background { return &background{cancels: map[string]chan struct{}{}} }

// start runs work on a goroutine, unless there is too much or the server is closed.
func (b *background) start(work func()) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed || b.count.Load() == maxBackground {
		return false
	}
	b.count.Add(1)
	b.running.Go(func() {
		defer b.count.Add(-1)
		work()
	})
	return true
}

// cancelled returns a channel that is closed when the work of a request that comes now must stop.
func (b *background) cancelled(namespace string) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	cancel := b.cancels[namespace]
	if cancel == nil {
		cancel = make(chan struct{})
		if b.closed {
			close(cancel)
		} else {
			b.cancels[namespace] = cancel
		}
	}
	return cancel
}

// cancel stops the work of all requests so far.
func (b *background) cancel() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, cancel := range b.cancels {
		close(cancel)
	}
	clear(b.cancels)
}

// cancelIn stops the work of one namespace's requests so far.
func (b *background) cancelIn(namespace string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if cancel := b.cancels[namespace]; cancel != nil {
		close(cancel)
		delete(b.cancels, namespace)
	}
}

// close cancels all work, refuses any more, and waits for it to end.
func (b *background) close() {
	b.mu.Lock()
	b.closed = true
	b.mu.Unlock()
	b.cancel()
	b.running.Wait()
}
