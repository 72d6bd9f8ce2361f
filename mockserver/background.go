package mockserver

import (
	"context"
	"sync"
	"sync/atomic"
)

const maxBackground = 10_000

// background holds the work that outlives its request, so that a reset can cancel it and a shutdown await it.
type background struct {
	mu         sync.Mutex
	ctx        context.Context
	cancelWork context.CancelFunc
	closed     bool
	count      atomic.Int64
	running    sync.WaitGroup
}

func newBackground() *background {
	b := &background{}
	b.ctx, b.cancelWork = context.WithCancel(context.Background())
	return b
}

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
func (b *background) cancelled() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ctx.Done()
}

// cancel stops the work of all requests so far.
func (b *background) cancel() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cancelWork(); !b.closed {
		b.ctx, b.cancelWork = context.WithCancel(context.Background())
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
