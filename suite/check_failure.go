package suite

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

var failureChecks = []*check{
	failureSettles, failureFate, failureNoSecondEffect, failureUnauthorizedTakesNoKey, failureInvalidTakesNoKey, failureRateLimitTakesNoKey, failureStorageFull,
}

// fail executes the failing sample under a new key.
func (t *trial) fail() *exchange {
	c := t.fresh(t.failing)
	c.fails = true
	x := t.send(c)
	if t.pending(x) {
		x = t.settleOn(c, func(x *exchange) bool { return x.answered() && !t.pending(x) && !t.saysBusy(x) })
	}
	if x.succeeded() {
		t.undecided("--failing-data did not fail: %s", t.describe(x))
	}
	return x
}

// failing retries a failed execution until its key has settled, on the same error or on a new try.
var failing = &experiment{
	footprint: footprint{
		needs: []need{
			given("--failing-data", func(t *target) bool { return t.failing != nil }),
			unless("not part of a quick run", func(t *target) bool { return !t.config.Quick }),
		},
		cost: executions(2),
	},
	run: func(t *trial) []episode {
		first := t.fail()
		return []episode{{first: first, last: t.settleOn(first.retry(), func(x *exchange) bool { return t.endsFailure(first, x) })}}
	},
}

func (t *trial) endsFailure(first, x *exchange) bool {
	return x.succeeded() && !t.pending(x) || x.resembles(first) || x.answered() && x.Status == first.Status && !t.saysBusy(x)
}

var failureSettles = &check{
	id: "failure.settles", uses: []*experiment{failing},
	run: func(t *trial) {
		e := t.observe(failing)[0]
		t.Expect(e.last).To(t.satisfy("the same error, or a new try", func(x *exchange) bool { return t.endsFailure(e.first, x) }))
	},
}

// sameError reports whether a retry's error is the first's to the byte, as a stored one is.
func (t *trial) sameError(first, retry *exchange) bool {
	return retry.Status == first.Status && retry.Digest == first.Digest && t.errorRelation(first, retry) == same
}

// errorRelation compares two errors by the place in which successes name their execution.
func (t *trial) errorRelation(first, retry *exchange) witness.Relation {
	if len(first.marks) == 0 || first.marks[0].Place == spec.BodyIdentity {
		return witness.Unknown
	}
	return first.marks.Compare(retry.marks)
}

// fateOf finds out whether a failed execution was stored or released, and how that showed.
func (t *trial) fateOf(e episode) (fate spec.Fate, evidence *exchange, how string) {
	relation := t.errorRelation(e.first, e.last)
	if relation == witness.Unknown && !e.last.succeeded() && !t.markedReplay(e.last) {
		errorWitness := slices.DeleteFunc(witness.Infer(e.first.Response, t.fail().Response, e.last.Response, e.first.echoes()),
			func(place spec.Identity) bool { return place == spec.BodyIdentity })
		relation = errorWitness.Read(e.first.Response).Compare(errorWitness.Read(e.last.Response))
	}
	switch {
	case e.last.succeeded() || relation == different:
		return spec.Released, e.last, "the retry executed again"
	case relation == same || t.markedReplay(e.last):
		return spec.Stored, e.last, "the retry got the first execution's error"
	}
	// The answers look alike either way. But only a key that is free takes another request.
	switch x := t.ask(call{request: t.sample, key: e.first.key}); {
	case x.succeeded():
		return spec.Released, x, "the key was free for another request"
	case x.resembles(e.first):
		return spec.Stored, x, "another request with the key got that error too"
	default:
		return "", x, ""
	}
}

var failureFate = &check{
	id: "failure.fate", uses: []*experiment{failing},
	footprint: footprint{
		needs: []need{promised(func(c *spec.Contract) bool { return c.Errors.Execution != "" || c.Errors.TransientHeader != "" })},
		cost:  executions(2),
	},
	run: func(t *trial) {
		e := t.observe(failing)[0]
		promisedFate := t.contract.Errors.Execution
		if strings.EqualFold(e.first.Header.Get(t.contract.Errors.TransientHeader), "true") {
			promisedFate = spec.Released
		}
		switch {
		case promisedFate == "":
			t.skip("the error is not marked as transient, and the contract is silent on others")
		case e.first.Status == http.StatusBadRequest:
			t.undecided("--failing-data was rejected before it executed: %s", t.describe(e.first))
		case !t.endsFailure(e.first, e.last):
			t.blockedBy("failure.settles")
		}
		fate, x, how := t.fateOf(e)
		if fate == "" {
			if promisedFate == spec.Released {
				t.undecided("the errors do not tell executions apart, and the key keeps its fingerprint")
			}
			t.note("the retry got the same error, and the key is still taken")
			return
		}
		t.Expect(x).To(t.showing("the error to be "+string(promisedFate), func(*exchange) string {
			if fate == promisedFate {
				return ""
			}
			return how + ": " + t.describe(x)
		}))
	},
}

var failureNoSecondEffect = &check{
	id: "failure.no-second-effect", alone: always, uses: []*experiment{failing},
	footprint: footprint{needs: []need{needsCounter}, cost: executions(1)},
	run: func(t *trial) {
		e := t.observe(failing)[0]
		switch {
		case !t.endsFailure(e.first, e.last):
			t.blockedBy("failure.settles")
		case e.last.succeeded():
			t.skip("the failure passed, and its retry succeeded")
		case !t.counts():
			t.undecided("%s", t.gauge.doubt)
		case t.isAging(e.first):
			e.first = t.fail()
			e.last = e.first
		}
		// Where an error may be released, the counter may be one of tries, and not of charges.
		t.advisoryIf(t.contract.Errors.Execution != spec.Stored)
		t.sleep(t.gauge.hold() - time.Since(e.last.Done))
		t.rely(t.count(func() []*exchange { return []*exchange{t.send(e.first.retry())} }))
	},
}

// expectFree sends the sample under a key that only a rejected request has used.
func (t *trial) expectFree(rejection *exchange) {
	c := call{request: t.sample, key: rejection.key}
	x := t.try(c)
	if !x.succeeded() && t.admitted(x) {
		x = t.ask(c)
	}
	if !x.succeeded() {
		t.execute(t.sample) // the key is to blame only if another is accepted
	}
	t.Expect(x).To(t.satisfy("an execution, since the request before was only rejected", (*exchange).succeeded))
}

var failureUnauthorizedTakesNoKey = &check{
	id: "failure.unauthorized-takes-no-key", quick: true, uses: []*experiment{strangers},
	run: func(t *trial) {
		for _, e := range t.observe(strangers) {
			t.inCase(e.label, func() { t.expectFree(e.others[0]) })
		}
	},
}

func (t *target) invalidRequests() []payload.Change { return t.policy.Invalid(t.sample) }

var needsInvalidRequest = unless("the sample has no value that could be made invalid", func(t *target) bool { return len(t.invalidRequests()) > 0 })

var failureInvalidTakesNoKey = &check{
	id: "failure.invalid-takes-no-key", glances: []*experiment{conflicts},
	footprint: footprint{
		needs:   []need{needsInvalidRequest},
		cost:    executions(1),
		changes: (*target).invalidRequests,
	},
	run: func(t *trial) {
		rejection := t.send(t.fresh(t.invalidRequests()[0].Request))
		if !rejection.refused() {
			t.skip("the target did not reject an invalid request: %s", t.describe(rejection))
		}
		if t.contract.Errors.RejectionsTakeNoKey {
			t.expectFree(rejection)
			return
		}
		// The rejection may be stored, so that the corrected request conflicts. It must not be its answer.
		proof := provenRefusal(t.glance(conflicts))
		if proof == nil || rejection.resembles(proof) {
			t.skip("the target has no conflict that differs from a rejection")
		}
		t.Expect(t.ask(call{request: t.sample, key: rejection.key})).To(t.satisfy("an execution or a conflict, for the corrected request",
			func(x *exchange) bool { return !x.resembles(rejection) }))
	},
}

var failureStorageFull = &check{
	id: "failure.storage-full", alone: func(t *target) bool { return t.counter != nil },
	footprint: footprint{
		needs: []need{
			promised(func(c *spec.Contract) bool { return c.Errors.StorageFull.Stated() }),
			given("--oversized-data", func(t *target) bool { return t.oversized != nil }),
		},
		cost: executions(2),
	},
	run: func(t *trial) {
		var x *exchange
		overflow := func() []*exchange {
			x = t.send(t.fresh(t.oversized))
			t.Expect(x).To(t.satisfy("an error", func(x *exchange) bool { return !x.succeeded() }))
			return nil // so that no movement is due
		}
		if t.counts() {
			t.corroborate(t.count(overflow))
		} else {
			overflow()
		}
		t.expectAnswer(x, t.contract.Errors.StorageFull, "errors.storageFull")
		t.advisoryIf(true) // nobody promises that the key is free again
		t.expectFree(x)
	},
}
