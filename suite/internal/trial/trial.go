package trial

import (
	"errors"
	"fmt"
	"slices"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/target"
)

// A T is one trial. Like testing.T, it belongs to one goroutine, and its methods may end it.
type T struct {
	*target.Target

	session *Session
	sender  *client.Sender
	// check is what the trial runs; for an experiment, it is empty.
	check   *Check
	outcome *Outcome
	// subject and level are those of the case at hand.
	subject string
	level   spec.Level
}

// An Outcome is what came of a trial.
type Outcome struct {
	Findings []Finding
	// Notes say how far the check looked, and Tested lists the fields in which it judged a change.
	Notes, Tested []string
	Exchanges     []*history.Exchange
	// Err is why it ended before its verdict: a [*Skipped], a [Blocked], or else a reason to be undecided.
	Err error
}

// A Finding is one of a history's, with the case that it belongs to.
type Finding struct {
	history.Finding
	Subject string
	Level   spec.Level
}

// stopped unwinds a trial. Without an error, it ends only the case at hand, whose finding is on record.
type stopped struct{ err error }

// try runs a body, and returns the error with which it ended the trial, if it did.
func try(body func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case stopped:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	body()
	return nil
}

// stopOn ends the trial if there is an error.
func stopOn(err error) {
	if forbidden, is := errors.AsType[client.Forbidden](err); is {
		err = &Skipped{Reason: forbidden.Error(), Forbidden: true}
	}
	if err != nil {
		panic(stopped{err})
	}
}

func must[V any](value V, err error) V {
	stopOn(err)
	return value
}

// An Assertion is a value that is about to be matched.
type Assertion struct {
	t      *T
	actual any
}

// Expect starts an assertion, as in Gomega. One that fails is a finding, and ends the case at hand.
func (t *T) Expect(actual any) Assertion { return Assertion{t, actual} }

// To takes any Gomega matcher. Those of package match give the better findings.
func (a Assertion) To(matcher types.GomegaMatcher) {
	gomega.NewGomega(func(message string, _ ...int) {
		finding := &history.Finding{Expected: "the requirement to hold", Got: message, Symptom: history.WrongDetail}
		if explainer, explains := matcher.(match.Explainer); explains {
			finding = explainer.Explain(a.actual)
		}
		a.t.record(*finding)
		panic(stopped{})
	}).Expect(a.actual).To(matcher)
}

// Check is an assertion after whose failure the case goes on.
func (t *T) Check(actual any, matcher types.GomegaMatcher) {
	t.Case(t.subject, func(t *T) { t.Expect(actual).To(matcher) })
}

func (t *T) record(finding history.Finding) {
	x, level := finding.On, t.level
	if x != nil && x.KeyExpired() && !t.check.TestsExpiry {
		t.TryLater("the key outlived its retention before the check was over")
	}
	if finding.Symptom&history.ExecutedAgain != 0 {
		if x != nil {
			t.ruleOutOtherCauses(&finding)
		}
		if t.check.SecondExecutionFails {
			level = t.LevelOf("replay.executes-once")
		}
	}
	t.outcome.Findings = append(t.outcome.Findings, Finding{finding, t.subject, level})
}

// ruleOutOtherCauses looks behind a second execution for a reason that lies outside the check.
func (t *T) ruleOutOtherCauses(finding *history.Finding) {
	x := finding.On
	if t.check.ID != distinctKeys && t.sender.Ledger.SharesWithOtherKey(x) {
		t.BlockedBy(distinctKeys)
	}
	if x.Opener.Token != x.Token {
		if t.Contract.Scope == spec.PerCredential {
			t.TryLater("the token was renewed, and keys belong to one token")
		}
		finding.Got += " (the token had been renewed in between)"
	}
}

// A key that was given another key's result never had one of its own, so its retry executes.
const distinctKeys = "concurrency.distinct-keys"

// Case judges one of several cases. A failed assertion ends only that case.
func (t *T) Case(subject string, body func(*T)) {
	inCase := *t
	inCase.subject = subject
	stopOn(try(func() { body(&inCase) }))
}

// At returns the trial with another level for its findings.
func (t *T) At(level spec.Level) *T {
	other := *t
	other.level = level
	return &other
}

// AdvisoryIf returns the trial with findings that are only warnings, if a condition holds.
func (t *T) AdvisoryIf(condition bool) *T {
	if condition {
		return t.At(spec.Advisory)
	}
	return t
}

// LevelOf returns the level of a requirement under the target's contract.
func (t *T) LevelOf(id string) spec.Level { return t.Contract.Level((&Check{ID: id}).Requirement()) }

// Findings returns those so far.
func (t *T) Findings() []Finding { return t.outcome.Findings }

// Note says how far the check looked.
func (t *T) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(t.outcome.Notes, note) {
		t.outcome.Notes = append(t.outcome.Notes, note)
	}
}

// Tested notes a field in which a change was judged.
func (t *T) Tested(field string) { t.outcome.Tested = append(t.outcome.Tested, field) }

// TestsEachField reports whether the check sets out to change every field.
func (t *T) TestsEachField() bool { return t.check.TestsEachField }

// Skip ends a check that does not apply to the target.
func (t *T) Skip(format string, args ...any) {
	stopOn(&Skipped{Reason: fmt.Sprintf(format, args...), Inapplicable: true})
}

// CannotTest ends a check that may well apply, but that no flag would let run.
func (t *T) CannotTest(format string, args ...any) {
	stopOn(&Skipped{Reason: fmt.Sprintf(format, args...)})
}

// Lacks ends a check that a flag would let run.
func (t *T) Lacks(flag, format string, args ...any) {
	stopOn(&Skipped{Reason: fmt.Sprintf(format, args...) + "; needs " + flag, Flags: []string{flag}})
}

// LacksTime ends a check that a later run with the same state file can decide.
func (t *T) LacksTime(format string, args ...any) {
	stopOn(&Skipped{Reason: fmt.Sprintf(format, args...), Flags: []string{LaterRun}})
}

// LaterRun stands among the flags that a check lacks.
const LaterRun = "a later run"

// Undecided ends a trial that cannot come to a verdict.
func (t *T) Undecided(format string, args ...any) {
	stopOn(t.sender.Err())
	stopOn(Unclear(fmt.Sprintf(format, args...)))
}

// TryLater ends a trial that the network, a rate limit or a busy machine has spoilt. It gets a second try, alone.
func (t *T) TryLater(format string, args ...any) { stopOn(client.Temporaryf(format, args...)) }

// BlockedBy ends a trial that another check's failure makes pointless.
func (t *T) BlockedBy(id string) { stopOn(Blocked{id}) }

// cite adds exchanges that another trial made to the evidence.
func (t *T) cite(exchanges ...*history.Exchange) {
	t.outcome.Exchanges = append(t.outcome.Exchanges, exchanges...)
}

// Exchanges returns all that the trial has made or looked at, in the order of sending.
func (t *T) Exchanges() []*history.Exchange {
	all := history.Unique(slices.Concat(t.outcome.Exchanges, t.sender.Log))
	slices.SortFunc(all, func(a, b *history.Exchange) int { return a.Number - b.Number })
	return all
}
