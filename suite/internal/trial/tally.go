package trial

import (
	"context"
	"slices"
	"sync"

	"github.com/idemspec/idemspec/suite/internal/history"
)

// Tally runs the counted experiments of some checks, all at once, while the counters watch. If the total is wrong,
// it repeats each alone to find the cause. Nothing else may be running.
func (s *Session) Tally(ctx context.Context, checks ...*Check) {
	if s.calibrationErr != nil || s.Client.Halted() != nil || !s.Meter.Counts() {
		return
	}
	var due []Shared
	for _, e := range s.experimentsOf(checks...) {
		if r := s.recorderOf(e).base(); e.counted() && !r.tallied {
			r.tallied, due = true, append(due, e)
			for _, earlier := range e.plan().Uses {
				s.perform(ctx, earlier)
			}
		}
	}
	if len(due) == 0 {
		return
	}
	total, err := s.Meter.Measure(s.Client.NewSender(ctx), func() ([]*history.Exchange, error) {
		return s.performTogether(ctx, due), nil
	})
	for _, e := range due {
		r := s.perform(ctx, e).base()
		switch {
		case err == nil && !total.Off():
			r.effect = total
		case r.outcome.Err != nil || showsFault(r.own):
			// A repeat would tell nothing more, and only do more harm.
		case !s.Meter.Counts():
			r.effect = s.Meter.Doubts()
		default:
			r.effect = s.confirm(ctx, e)
		}
	}
}

func (s *Session) performTogether(ctx context.Context, experiments []Shared) (exchanges []*history.Exchange) {
	var all sync.WaitGroup
	for _, e := range experiments {
		all.Go(func() { s.perform(ctx, e) })
	}
	all.Wait()
	for _, e := range experiments {
		exchanges = append(exchanges, s.recorderOf(e).base().own...)
	}
	return exchanges
}

// showsFault reports a key that executed twice, or that was opened here and never got a result.
func showsFault(exchanges []*history.Exchange) bool {
	return slices.ContainsFunc(history.BySlot(exchanges), func(uses []*history.Exchange) bool {
		last := uses[len(uses)-1]
		return len(history.Executions(uses...)) > 1 || slices.Contains(uses, last.Opener) && !last.Succeeded() &&
			last.Request == last.Opener.Request && last.Race == 0
	})
}

func (s *Session) confirm(ctx context.Context, e Shared) history.Effect {
	effect, err := s.Meter.Recount(s.Client.NewSender(ctx), func() ([]*history.Exchange, error) {
		t := s.newTrial(ctx, &Check{})
		err := try(func() { e.repeat(t) })
		return t.sender.Log, err
	})
	if err != nil {
		return history.Effect{{Doubt: err.Error()}}
	}
	return effect
}
