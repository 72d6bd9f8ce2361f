package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/onsi/gomega"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/pace"
)

// A trial is one go at a check or an experiment. Its methods may end it, as a failed assertion does, so
// they belong to its own goroutine: others only record.
type trial struct {
	gomega.Gomega
	*session
	ctx context.Context

	exchanges []*exchange
	breaches  []breach
	notes     []string

	// subject and level are those of the case at hand, and noticed is what its matcher last found.
	subject string
	level   spec.Level
	noticed *breach
	// escalates makes a second execution a failure even here, where the requirement may be advisory.
	escalates bool
	// expiring is set where keys are meant to reach the end of their retention.
	expiring bool
	// showsRace puts a race into the report even if the check passes.
	showsRace bool
	// hurried is set while the trial means to meet the rate limit.
	hurried bool
	// repeating is set while an experiment is run again for the counter.
	repeating bool
}

// An ending is why a trial stopped before its verdict.
type ending struct {
	status  Status
	message string
	// causedBy names the check whose failure makes this one pointless.
	causedBy string
	// passing is set if another go, with nothing else running, could end otherwise.
	passing bool
}

// assertionFailed unwinds a case whose breach is on record.
type assertionFailed struct{}

func (s *session) newTrial(ctx context.Context, level spec.Level) *trial {
	t := &trial{session: s, ctx: ctx, level: level}
	t.Gomega = gomega.NewGomega(func(message string, _ ...int) {
		if t.noticed == nil {
			t.noticed = &breach{Finding: Finding{Expected: "the requirement to hold", Got: message}}
		}
		t.record(*t.noticed)
		t.noticed = nil
		panic(assertionFailed{})
	})
	return t
}

// attempt runs a body, and returns how it ended early, if it did so without a verdict.
func (t *trial) attempt(body func()) (end *ending) {
	defer func() {
		switch stop := recover().(type) {
		case nil, assertionFailed:
		case *ending:
			end = stop
		default:
			panic(stop)
		}
	}()
	body()
	return nil
}

// inCase judges one of several cases. A failed assertion ends only that case.
func (t *trial) inCase(subject string, body func()) {
	outerSubject, outerLevel := t.subject, t.level
	t.subject = subject
	end := t.attempt(body)
	if t.subject, t.level = outerSubject, outerLevel; end != nil {
		panic(end)
	}
}

// advisoryIf makes the rest of the case at hand a warning at most.
func (t *trial) advisoryIf(condition bool) {
	if condition {
		t.level = spec.Advisory
	}
}

// note says how far the check looked.
func (t *trial) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(t.notes, note) {
		t.notes = append(t.notes, note)
	}
}

func (t *trial) skip(format string, args ...any) {
	panic(&ending{status: Skip, message: fmt.Sprintf(format, args...)})
}

func (t *trial) undecided(format string, args ...any) {
	panic(&ending{status: Inconclusive, message: fmt.Sprintf(format, args...)})
}

// disturbed ends a trial that the network, a rate limit or a busy machine has spoilt.
func (t *trial) disturbed(format string, args ...any) {
	panic(&ending{status: Inconclusive, message: fmt.Sprintf(format, args...), passing: true})
}

// blockedBy ends a trial that another check's failure makes pointless.
func (t *trial) blockedBy(id string) { panic(t.blockage(id)) }

func (s *session) blockage(id string) *ending {
	if !s.selects(id) {
		return &ending{status: Inconclusive, message: fmt.Sprintf("it rests on %s, which does not hold; select that to see why", id)}
	}
	return &ending{status: Skip, message: "not checked, because " + id + " does not hold", causedBy: id}
}

// giveUp ends the trial and keeps all others from sending, since the target cannot be judged.
func (t *trial) giveUp(format string, args ...any) {
	end := &ending{status: Inconclusive, message: fmt.Sprintf(format, args...)}
	t.halt(end)
	panic(end)
}

// proceed ends the trial if its run may send nothing more.
func (t *trial) proceed() {
	if t.ctx.Err() != nil {
		t.undecided("the run was interrupted")
	}
	if end := t.halted.Load(); end != nil {
		panic(end)
	}
}

func (t *trial) sleep(duration time.Duration) {
	_ = pace.Sleep(t.ctx, duration) // proceed reports the interruption
	t.proceed()
}

func list(items []string) string { return listOf(8, items) }

func listOf(most int, items []string) string {
	if len(items) > most {
		items = append(slices.Clone(items[:most]), fmt.Sprintf("%d more", len(items)-most))
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}
