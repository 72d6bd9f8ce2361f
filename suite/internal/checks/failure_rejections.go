package checks

import (
	"slices"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

var rejectionChecks = []*Check{
	failureUnauthorizedTakesNoKey, failureInvalidTakesNoKey, failureRateLimitTakesNoKey, replayRateLimited,
}

// expectFree sends the sample under a key that only a rejected request has used.
func expectFree(t *T, rejection *Exchange) {
	call := history.Call{Request: t.Sample, Key: rejection.Key, Optional: true}
	x := t.SendOnce(call)
	if call.Optional = false; !x.Succeeded() && (x.Admitted() || !x.Answered()) {
		x = t.Send(call)
	}
	t.Expect(x).To(Execute("an execution, since the request before was only rejected"))
}

var failureUnauthorizedTakesNoKey = &Check{
	ID: "failure.unauthorized-takes-no-key", Quick: true,
	Plan:     Plan{Uses: uses(strangers)},
	Explains: []trial.Explanation{{Of: []string{"failure", "scope"}, Showing: history.WasRefused, Rank: 1}},
	Run: func(t *T) {
		for _, rejection := range strangers.Result(t) {
			t.Case(string(rejection.Caller), func(t *T) { expectFree(t, rejection) })
		}
	},
}

var invalidChanges = target.Remembered(func(t *Target) []payload.Change {
	return target.InFirstSample(t, t.Policy.Invalid)
})

// invalidRequest sends one under a new key, to see how the target answers that. It may not validate, and execute.
var invalidRequest = &trial.Experiment[*Exchange]{
	Plan: Plan{
		Needs: needs(needsField("number or text", payload.Policy.Invalid)),
		Sends: sends(spec.InvalidRequests), Changes: invalidChanges, Executions: fullOrQuick(1, 0), SpareParents: 1,
	},
	Run: func(t *T) *Exchange { return t.SendOnce(t.NewCall(invalidChanges(t.Target)[0].Request)) },
}

var failureInvalidTakesNoKey = &Check{
	ID: "failure.invalid-takes-no-key",
	Plan: Plan{
		Uses: uses(invalidRequest), MayUse: uses(conflicts), Executions: executions(1), Sends: sends(spec.ChangedRequests),
	},
	Explains: []trial.Explanation{explains(history.WasRefused, "failure.rate-limit-takes-no-key", "recovery.cut-upload")},
	Run: func(t *T) {
		rejection := invalidRequest.Result(t)
		if !rejection.Refused() {
			t.CannotTest("the target did not reject an invalid request: %s", rejection)
		}
		if promised := t.Contract.Errors; promised.RejectionsTakeNoKey && !promised.MayStoreInvalid {
			expectFree(t, rejection)
			return
		}
		// The rejection may be stored, so that the corrected request conflicts. It must not be its answer.
		if known := conflicts.ResultIfAny(t).refusal; known == nil || rejection.Resembles(known) {
			t.CannotTest("the target has no conflict that differs from a rejection")
		}
		t.Expect(t.Send(rejection.With(t.Sample))).To(Satisfy("an execution or a conflict, for the corrected request",
			func(x *Exchange) bool { return !x.Resembles(rejection) }))
	},
}

// drainRequests is how many requests in a row are sent to meet a rate limit. None of them executes.
const drainRequests = 12

// atLimit is what came of requests that were sent while the rate limit was reached.
type atLimit struct {
	newKey  *Exchange
	replays []*Exchange
}

// atRateLimit meets the rate limit with invalid requests, and then tries a new key and replays.
var atRateLimit = &trial.Experiment[atLimit]{
	Plan: Plan{
		Needs: needs(unless("--rate forbids meeting the rate limit", "--rate=0",
			func(t *Target) bool { return t.Config.Rate == 0 })),
		Uses: uses(invalidRequest), Executions: finishedKey(client.Tries),
		Risk: "12 invalid requests in a row, to meet a rate limit",
	},
	Run: func(t *T) (seen atLimit) {
		if !invalidRequest.Result(t).Refused() {
			t.CannotTest("the target does not reject an invalid request, so its rate limit cannot be met without executions")
		}
		// The limit may let up at any moment, so each of these has several tries.
		for try := 0; try < client.Tries && (seen.newKey == nil || !seen.newKey.RateLimited()); try++ {
			call := t.SetUp(t.NewCall(t.Sample))
			drain(t)
			seen.newKey = sendUnpaced(t, call)
		}
		// A replay shows that it passes the limit only between requests that do not.
		first := t.FinishedKey()
		for try := 0; try < drainRequests && len(seen.replays) < client.Tries; try++ {
			drain(t)
			if x := sendUnpaced(t, first.Retry()); x.RateLimited() || x.Succeeded() && isAtLimit(t) {
				seen.replays = append(seen.replays, x)
			}
		}
		return seen
	},
}

func sendUnpaced(t *T, call history.Call) *Exchange {
	call.Unpaced = true
	return t.SendOnce(call)
}

func isAtLimit(t *T) bool {
	rejection := invalidRequest.Result(t)
	return sendUnpaced(t, t.NewCall(rejection.Request).OnParentOf(rejection.Call)).RateLimited()
}

func drain(t *T) {
	for sent := 1; !isAtLimit(t); sent++ {
		if sent == drainRequests {
			t.CannotTest("no rate limit was met in %d quick requests", drainRequests)
		}
	}
}

var failureRateLimitTakesNoKey = &Check{
	ID: "failure.rate-limit-takes-no-key", Turn: trial.Alone,
	Plan:     Plan{Uses: uses(atRateLimit)},
	Explains: []trial.Explanation{explains(history.AnySymptom, "replay.rate-limited")},
	Run: func(t *T) {
		x := atRateLimit.Result(t).newKey
		if !x.RateLimited() {
			t.CannotTest("the rate limit let up before a new key met it")
		}
		expectFree(t.AdvisoryIf(!t.Contract.Errors.RejectionsTakeNoKey), x)
	},
}

var replayRateLimited = &Check{
	ID: "replay.rate-limited", Turn: trial.Alone,
	Plan: Plan{
		Needs: needs(promised("replay.rateLimited", func(c *spec.Contract) bool { return c.Replay.RateLimited })),
		Uses:  uses(atRateLimit),
	},
	Run: func(t *T) {
		switch replays := atRateLimit.Result(t).replays; {
		case slices.ContainsFunc(replays, (*Exchange).RateLimited):
		case len(replays) < client.Tries:
			t.CannotTest("the rate limit let up before a replay met it")
		default:
			t.Expect(replays[0]).To(Satisfy("429, as the requests before and after it got", (*Exchange).RateLimited))
		}
	},
}
