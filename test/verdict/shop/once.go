package shop

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"time"
)

const slowWork = 400 * time.Millisecond

// A record is a claimed key. Its answer and end are set before done is closed.
type record struct {
	fingerprint [sha256.Size]byte
	order       Order
	done        chan struct{}
	answer      Answer
	ended       time.Time
	released    bool
}

func (r *record) running() bool {
	select {
	case <-r.done:
		return false
	default:
		return true
	}
}

func (s *Shop) once(ctx context.Context, request request) (answer Answer, replay bool) {
	record, mine := s.claim(request)
	switch {
	case mine && s.Background != 0:
		go s.execute(context.WithoutCancel(ctx), request, record)
		return accepted(record.order), false
	case mine:
		s.execute(ctx, request, record)
		return record.answer, false
	case record.fingerprint != request.fingerprint:
		return refusal(s.Conflict, cmp.Or(s.ConflictText, "this key was used for another request")), false
	case s.Background == AlwaysAccepted, record.running() && (s.Background != 0 || s.Busy == http.StatusAccepted):
		return accepted(record.order), true
	case record.running() && s.Busy != 0:
		busy := refusal(s.Busy, "try again")
		if s.RetryAfter != "" {
			busy = busy.With("Retry-After", s.RetryAfter)
		}
		return busy, false
	}
	<-record.done
	switch {
	case record.released:
		return s.once(ctx, request)
	case s.Rebuilds && record.answer.Status < http.StatusBadRequest:
		order := record.order
		order.Retold = true
		return s.Present(order), true
	}
	return record.answer, true
}

func (s *Shop) claim(request request) (_ *record, mine bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held, found := s.records[request.slot]
	if found && (s.Retention == 0 || held.running() || time.Since(held.ended) < s.Retention) {
		return held, false
	}
	s.numbers++
	claimed := &record{
		fingerprint: request.fingerprint, done: make(chan struct{}),
		order: Order{Number: s.numbers, Token: rand.Text(), Created: time.Now(), Fields: request.fields},
	}
	if request.key != "" {
		s.records[request.slot] = claimed
	}
	return claimed, true
}

func (s *Shop) execute(ctx context.Context, request request, record *record) {
	item := request.fields.Text("item")
	if item == "slow" {
		time.Sleep(slowWork)
	}
	time.Sleep(s.Work)

	s.mu.Lock()
	defer s.mu.Unlock()
	reference := request.fields.Text(s.UniqueField)
	switch {
	case s.RollsBack && ctx.Err() != nil:
		record.answer, record.released = refusal(http.StatusRequestTimeout, "rolled back"), true
	case item == "broken":
		record.answer, record.released = refusal(http.StatusBadGateway, "the warehouse is down"), s.ReleaseErrors
	case s.UniqueField != "" && s.taken[reference]:
		record.answer, record.released = refusal(http.StatusConflict, "this reference is taken"), true
	case s.Stock > 0 && len(s.executions) == s.Stock:
		record.answer, record.released = refusal(http.StatusConflict, "out of stock"), true
	default:
		s.taken[reference] = true
		s.executions = append(s.executions, execution{request.account, time.Now()})
		record.answer = s.Present(record.order)
	}
	if record.released {
		delete(s.records, request.slot)
	}
	record.ended = time.Now()
	close(record.done)
}
