package trial

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
)

// An Experiment records a history that several checks judge, so that the target executes it once. It runs when the
// first of them asks for it.
type Experiment[R any] struct {
	Plan Plan
	// Counted experiments execute only the main or the slow sample, so a counter can tell their excess.
	Counted bool
	Run     func(*T) R
	// Repeat, if set, is a cheaper Run with which an excess is confirmed.
	Repeat func(*T)
}

// Shared is an [Experiment] with any type of result.
type Shared interface {
	plan() *Plan
	counted() bool
	newRecording() recorder
	repeat(*T)
}

// A recording is what came of an experiment on one target.
type recording struct {
	once    sync.Once
	outcome Outcome
	// own holds the exchanges that it made itself, which are the ones to count.
	own []*history.Exchange
	// tallied is set once it has had its turn with the counters, and effect is the result.
	tallied bool
	effect  history.Effect
	// isLastTry is set for the second one.
	isLastTry bool
}

type recorder interface {
	base() *recording
	run(*T)
}

type typedRecording[R any] struct {
	recording
	experiment *Experiment[R]
	result     R
}

func (r *typedRecording[R]) base() *recording { return &r.recording }
func (r *typedRecording[R]) run(t *T)         { r.result = r.experiment.Run(t) }

func (e *Experiment[R]) plan() *Plan            { return &e.Plan }
func (e *Experiment[R]) counted() bool          { return e.Counted }
func (e *Experiment[R]) newRecording() recorder { return &typedRecording[R]{experiment: e} }

func (e *Experiment[R]) repeat(t *T) {
	if e.Repeat != nil {
		e.Repeat(t)
	} else {
		e.Run(t)
	}
}

// Result returns what the experiment recorded, or ends the trial as the experiment ended.
func (e *Experiment[R]) Result(t *T) R {
	result, outcome := e.ResultIfAny(t), t.session.recorderOf(e).base().outcome
	stopOn(outcome.Err)
	for _, note := range outcome.Notes {
		t.Note("%s", note)
	}
	return result
}

// ResultIfAny is like Result, for a check that can do without. It returns the zero value if the experiment ended early.
func (e *Experiment[R]) ResultIfAny(t *T) R {
	recorded := t.session.perform(t.sender.Context, e)
	t.cite(recorded.base().outcome.Exchanges...)
	return recorded.(*typedRecording[R]).result
}

// Effect returns what the counters said of the experiment.
func (e *Experiment[R]) Effect(t *T) history.Effect {
	if r := t.session.recorderOf(e).base(); r.tallied {
		return r.effect
	}
	return t.session.Meter.Doubts()
}

func (s *Session) recorderOf(e Shared) recorder {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recordings[e] == nil {
		s.recordings[e] = e.newRecording()
	}
	return s.recordings[e]
}

// perform runs an experiment, unless that has been done.
func (s *Session) perform(ctx context.Context, e Shared) recorder {
	recorded := s.recorderOf(e)
	r := recorded.base()
	r.once.Do(func() {
		t := s.newTrial(ctx, &Check{})
		r.outcome = t.conclude(try(func() {
			t.require(e.plan())
			recorded.run(t)
		}))
		r.own = t.sender.Log
	})
	return recorded
}

// forgetSpoilt lets the experiments that met trouble be run once more.
func (s *Session) forgetSpoilt(experiments []Shared) {
	s.mu.Lock()
	defer s.mu.Unlock()
	isSpoilt := func(x *history.Exchange) bool { return x.KeyExpired() || x.BrokeDown() }
	for _, e := range experiments {
		if s.recordings[e] == nil || s.recordings[e].base().isLastTry {
			continue
		}
		if r := s.recordings[e].base(); IsTemporary(r.outcome.Err) || slices.ContainsFunc(r.own, isSpoilt) {
			s.recordings[e] = e.newRecording()
			s.recordings[e].base().isLastTry = true
		}
	}
}

// IsTemporary reports whether another try, with nothing else running, could end otherwise.
func IsTemporary(err error) bool { return errors.As(err, new(client.Temporary)) }
