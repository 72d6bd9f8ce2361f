package checks

import (
	"net/http"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

var failureChecks = []*Check{failureSettles, failureFate, failureNoSecondEffect, failureStorageFull}

var (
	needsFailingData = given("--failing-data", func(t *Target) bool { return t.Failing != nil })
	needsFullRun     = given("--quick=false", func(t *Target) bool { return !t.Config.Quick })
)

// fail executes the failing sample under a new key.
func fail(t *T) *Exchange {
	call := t.NewCall(t.Failing)
	call.Fails = true
	x := t.SendOnce(call)
	if x.Pending() {
		x = t.RetryUntil(call, func(x *Exchange) bool { return x.Answered() && !x.Pending() && !x.SaysBusy() })
	}
	if x.Succeeded() {
		t.Undecided("--failing-data did not fail: %s", x)
	}
	return x
}

// A failure is a failed execution, and what its key settled on: the same error, or a new try.
type failure struct{ first, settled *Exchange }

func (f failure) hasSettled() bool { return endsFailure(f.first, f.settled) }

func endsFailure(first, x *Exchange) bool {
	return x.Completed() || x.Resembles(first) || x.Answered() && x.Status == first.Status && !x.SaysBusy()
}

func retryFailure(t *T, first *Exchange) *Exchange {
	return t.RetryUntil(first.Call, func(x *Exchange) bool { return endsFailure(first, x) })
}

var failing = &trial.Experiment[failure]{
	Plan: Plan{
		Needs:      needs(needsFailingData, needsFullRun),
		Executions: executions(3),
	},
	Run: func(t *T) failure {
		first := fail(t)
		// A gateway's error may be the sample's own or a passing one. The sample's comes twice in a row.
		for try := 0; first.GatewayError() && try < client.Tries; try++ {
			earlier := first
			if first = fail(t); first.Resembles(earlier) {
				break
			}
		}
		return failure{first, retryFailure(t, first)}
	},
}

var failureSettles = &Check{
	ID: "failure.settles", Main: true,
	Plan: Plan{Uses: uses(failing)},
	Explains: []trial.Explanation{
		explains(history.AnySymptom, "failure.fate", "failure.storage-full", "failure.invalid-takes-no-key"),
	},
	Run: func(t *T) {
		f := failing.Result(t)
		t.Expect(f.settled).To(Satisfy("the same error, or a new try", func(*Exchange) bool { return f.hasSettled() }))
	},
}

var failureFate = &Check{
	ID: "failure.fate",
	Plan: Plan{
		Needs: needs(promised("errors.execution", func(c *spec.Contract) bool {
			return c.Errors.Execution != "" || c.Errors.TransientHeader != ""
		})),
		Uses: uses(failing), Executions: executions(2),
	},
	Explains: []trial.Explanation{explains(history.ExecutedAgain, "failure.no-second-effect")},
	Run: func(t *T) {
		f, promisedFate := failing.Result(t), t.Contract.Errors.Execution
		if strings.EqualFold(f.first.Header.Get(t.Contract.Errors.TransientHeader), "true") {
			promisedFate = spec.Released
		}
		switch {
		case promisedFate == "":
			t.Skip("the error is not marked as transient, and the contract is silent on others")
		case f.first.Status == http.StatusBadRequest:
			t.Undecided("--failing-data was rejected before it executed: %s", f.first)
		case !f.hasSettled():
			t.BlockedBy("failure.settles")
		}
		switch fate, evidence, how := fateOf(t, f); {
		case fate == "" && promisedFate == spec.Released:
			t.Undecided("the errors do not tell executions apart, and the key keeps its fingerprint")
		case fate == "":
			t.Note("the retry got the same error, and the key is still taken")
		case fate != promisedFate:
			t.Expect(evidence).To(Show("the error to be "+string(promisedFate), func(x *Exchange) string {
				return how + ": " + x.String()
			}))
		}
	},
}

// fateOf finds out whether a failed execution was stored or released, and how that showed. The fate may be unknown.
func fateOf(t *T, f failure) (fate spec.Fate, evidence *Exchange, how string) {
	relation := errorRelation(f.first, f.settled)
	if relation == witness.Unknown && !f.settled.Succeeded() && !f.settled.MarkedReplay() {
		isEcho := witness.Repeating(f.first.Echoes()...)
		places := witness.Infer(f.first.Response, fail(t).Response, f.settled.Response, isEcho)
		places = slices.DeleteFunc(places, func(place spec.Identity) bool { return place == spec.BodyIdentity })
		relation = places.Read(f.first.Response).Compare(places.Read(f.settled.Response))
	}
	switch {
	case f.settled.Succeeded() || relation == witness.Different:
		return spec.Released, f.settled, "the retry executed again"
	case relation == witness.Same || f.settled.MarkedReplay():
		return spec.Stored, f.settled, "the retry got the first execution's error"
	}
	// The answers look alike either way. But only a key that is free takes another request.
	switch x := t.Send(f.first.With(t.Sample)); {
	case x.Succeeded():
		return spec.Released, x, "the key was free for another request"
	case x.Resembles(f.first):
		return spec.Stored, x, "another request with the key got that error too"
	}
	return "", nil, ""
}

// errorRelation compares two errors by the place in which successes name their execution.
func errorRelation(first, retry *Exchange) witness.Relation {
	if len(first.Marks) == 0 || first.Marks[0].Place == spec.BodyIdentity {
		return witness.Unknown
	}
	return first.Marks.Compare(retry.Marks)
}

// isSameError reports whether a retry's error is the first's to the byte, as a stored one is.
func isSameError(first, retry *Exchange) bool {
	return retry.Status == first.Status && retry.Digest == first.Digest && errorRelation(first, retry) == witness.Same
}

var failureNoSecondEffect = &Check{
	ID: "failure.no-second-effect", Turn: trial.Alone,
	Plan: Plan{Needs: needs(needsCounter), Uses: uses(failing), Executions: executions(client.Tries)},
	Run: func(t *T) {
		if !failing.Result(t).hasSettled() {
			t.BlockedBy("failure.settles")
		}
		t.RequireExactCount(t.CountAttempts(func(previous *Exchange) *Exchange {
			if previous == nil {
				return fail(t)
			}
			return retryFailure(t, previous)
		}))
	},
}

var failureStorageFull = &Check{
	ID: "failure.storage-full", Turn: trial.Alone, TurnIf: (*Target).HasCounter,
	Plan: Plan{
		Needs: needs(
			promised("errors.storageFull", func(c *spec.Contract) bool { return c.Errors.StorageFull.Stated() }),
			given("--oversized-data", func(t *Target) bool { return t.Oversized != nil }),
		),
		Executions: executions(2), Sends: sends(spec.ChangedRequests),
	},
	Run: func(t *T) {
		var x *Exchange
		overflow := func() []*Exchange {
			call := t.NewCall(t.Oversized)
			call.Fails = true
			x = t.SendOnce(call)
			t.Expect(x).To(Satisfy("an error", func(x *Exchange) bool { return !x.Succeeded() }))
			return nil // so that no movement is due
		}
		if t.Counts() {
			t.ExpectNoExcess(t.Count(overflow))
		} else {
			overflow()
		}
		expectAnswer(t, x, t.Contract.Errors.StorageFull, "errors.storageFull")
		expectFree(t.At(spec.Advisory), x) // nobody promises that
	},
}
