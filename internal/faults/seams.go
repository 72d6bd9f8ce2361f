package faults

import (
	"context"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// A seed puts a fault, or a part of one, into a mock.
type seed = func(*seam.Steps)

func both(first, second seed) seed {
	return func(s *seam.Steps) {
		first(s)
		second(s)
	}
}

// obeying makes the mock obey another contract than the one that it publishes.
func obeying(edit func(*spec.Contract)) seed {
	return func(s *seam.Steps) { s.Contract = edit }
}

// workingFor makes executions last long enough for a fault that needs one in flight.
func workingFor(least time.Duration) seed {
	return func(s *seam.Steps) {
		around(&s.ReadKey, func(r *seam.Request, readKey seam.Step) *seam.Response {
			if r.Contract != nil {
				r.Work.Delay = max(r.Work.Delay, least)
			}
			return readKey(r)
		})
	}
}

var slowly = workingFor(100 * time.Millisecond)

// around replaces a step with one that is given the old step.
func around(step *seam.Step, wrapper func(*seam.Request, seam.Step) *seam.Response) {
	old := *step
	*step = func(r *seam.Request) *seam.Response { return wrapper(r, old) }
}

// after calls then with each answer of the state machine that has this outcome.
func after(s *seam.Steps, outcome seam.Outcome, then func(*seam.Request, *seam.Response)) {
	around(&s.Keyed, func(r *seam.Request, keyed seam.Step) *seam.Response {
		response := keyed(r)
		if response.Outcome == outcome {
			then(r, response)
		}
		return response
	})
}

// presenting edits each result as it is sent, for the first time or again.
func presenting(edit func(r *seam.Request, record store.Record, response *seam.Response)) seed {
	return func(s *seam.Steps) {
		present := s.Present
		s.Present = func(r *seam.Request, record store.Record, replayed bool) *seam.Response {
			response := present(r, record, replayed)
			if r.Key != "" {
				edit(r, record, response)
			}
			return response
		}
	}
}

// replaying edits each replay.
func replaying(edit func(*seam.Request, *seam.Response)) seed {
	return func(s *seam.Steps) { after(s, seam.Replayed, edit) }
}

// claiming edits the claim of each keyed request.
func claiming(edit func(*seam.Request, *store.Claim)) seed {
	return func(s *seam.Steps) {
		build := s.Claim
		s.Claim = func(r *seam.Request) store.Claim {
			claim := build(r)
			if r.Key != "" {
				edit(r, &claim)
			}
			return claim
		}
	}
}

// A heldKeyHook decides what the state machine hears of a key that is held already.
type heldKeyHook func(ctx context.Context, claim store.Claim, held store.Record) (store.Record, error)

type heldKeyStore struct {
	store.Store
	hook heldKeyHook
}

func (s heldKeyStore) Claim(ctx context.Context, claim store.Claim) (store.Record, error) {
	record, err := s.Store.Claim(ctx, claim)
	if err != nil || record.State == store.New {
		return record, err
	}
	return s.hook(ctx, claim, record)
}

func onHeldKey(s *seam.Steps, hook heldKeyHook) { s.Store = heldKeyStore{s.Store, hook} }

// overlooking executes a request although its key is held, if overlooks says so.
func overlooking(s *seam.Steps, overlooks func(claim store.Claim, held store.Record, now time.Time) bool) {
	records := s.Store
	onHeldKey(s, func(ctx context.Context, claim store.Claim, held store.Record) (store.Record, error) {
		now, err := records.Now(ctx)
		if err != nil || !overlooks(claim, held, now) {
			return held, err
		}
		claim.Key = store.Key{}
		return records.Claim(ctx, claim)
	})
}

// billing repeats the side effects of a request whenever it ends with this outcome.
func billing(outcome seam.Outcome) seed {
	return func(s *seam.Steps) {
		after(s, outcome, func(r *seam.Request, _ *seam.Response) { bill(s, r) })
	}
}

func bill(s *seam.Steps, r *seam.Request) {
	again := *r
	again.Key, again.Work = "", seam.Work{Cost: r.Work.Cost}
	s.Unkeyed(&again)
}

func refuse(s *seam.Steps, r *seam.Request, outcome seam.Outcome, answer spec.Answer, message string) *seam.Response {
	response := s.Refuse(r, answer, message)
	response.Outcome = outcome
	return response
}
