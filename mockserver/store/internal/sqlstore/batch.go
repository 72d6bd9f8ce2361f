package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// maxBatch is the most requests in a batch, and the most rows in a statement.
	maxBatch = 64
	// maxTurn is how long a batch, which may be waiting for a lock, can hold up the next.
	maxTurn = 100 * time.Millisecond
	// maxShared is how long requests try together, before each tries alone.
	maxShared = time.Second
)

var errTryAlone = errors.New("the batch failed, and kept nothing")

// A batcher lets requests of one kind share their statements, and so their commit and its sync to disk.
//
// A request that finds no batch running starts at once. Those that come meanwhile form the next batch, which the
// first of them runs. They hold no connection while they wait, so a flood of one kind cannot starve another.
type batcher[Request any] struct {
	// run is [Store.read] or [Store.write].
	run func(context.Context, func(session) error) error
	// work writes each answer into its request, a refusal too. Its error undoes the whole batch.
	work func(session, []Request) error

	turn chan struct{} // holds a value while a batch runs
	mu   sync.Mutex
	open *batch[Request] // the one that can still be joined
}

type batch[Request any] struct {
	requests []Request
	done     chan struct{}
	err      error
}

func newBatcher[Request any](
	run func(context.Context, func(session) error) error, work func(session, []Request) error,
) *batcher[Request] {
	return &batcher[Request]{run: run, work: work, turn: make(chan struct{}, 1)}
}

// do returns when the request's batch has ended. The answer in the request counts only if there is no error.
func (b *batcher[Request]) do(request Request) error {
	joined, first := b.join(request)
	if first {
		joined.err = b.runInTurn(joined)
		close(joined.done)
	}
	<-joined.done
	if errors.Is(joined.err, errTryAlone) {
		return b.doAlone(request)
	}
	return joined.err
}

func (b *batcher[Request]) doAlone(request Request) error {
	return b.run(context.Background(), func(db session) error { return b.work(db, []Request{request}) })
}

func (b *batcher[Request]) join(request Request) (joined *batch[Request], first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if first = b.open == nil || len(b.open.requests) == maxBatch; first {
		b.open = &batch[Request]{done: make(chan struct{})}
	}
	b.open.requests = append(b.open.requests, request)
	return b.open, first
}

// seal lets no more requests join a batch.
func (b *batcher[Request]) seal(joined *batch[Request]) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == joined {
		b.open = nil
	}
}

// runInTurn never has requests try again after a failed COMMIT, as that may have kept them all.
func (b *batcher[Request]) runInTurn(joined *batch[Request]) error {
	defer b.seal(joined)
	select {
	case b.turn <- struct{}{}:
	case <-time.After(Timeout):
		return fmt.Errorf("waiting behind other requests: %w", context.DeadlineExceeded)
	}
	endTurn := sync.OnceFunc(func() { <-b.turn })
	defer endTurn()
	defer time.AfterFunc(maxTurn, endTurn).Stop()

	return b.run(context.Background(), func(db session) error {
		// Only now, so that requests can join while a transaction waits to begin.
		b.seal(joined)
		if len(joined.requests) == 1 {
			return b.work(db, joined.requests)
		}
		return b.workTogether(db, joined.requests)
	})
}

// workTogether leaves an error, a panic or a long wait to the request that meets it again alone.
func (b *batcher[Request]) workTogether(db session, requests []Request) (err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = errTryAlone
		}
	}()
	ctx, cancel := context.WithTimeout(db.ctx, maxShared)
	defer cancel()
	db.ctx = ctx
	return b.work(db, requests)
}
