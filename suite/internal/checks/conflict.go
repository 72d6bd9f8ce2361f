package checks

import (
	"slices"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

var conflictChecks = []*Check{conflictRefused, conflictKeepsRecord, conflictNoEffect, conflictAnswer}

var conflictRefused = &Check{
	ID: "conflict.refused", Main: true, Quick: true, SecondExecutionFails: true, CasesAreOneFault: true,
	Plan: Plan{Uses: uses(conflicts)},
	Explains: []trial.Explanation{
		{Of: []string{"conflict.keeps-record"}, Showing: history.AnySymptom, If: history.ExecutedAgain},
		{Of: []string{"normalization"}, Showing: history.ExecutedAgain, If: history.ExecutedAgain},
	},
	Run: func(t *T) {
		for _, attempt := range conflicts.Result(t).attempts {
			expectRefusal(t, attempt)
		}
	},
}

var conflictKeepsRecord = &Check{
	ID: "conflict.keeps-record", Quick: true,
	Plan: Plan{Uses: uses(conflicts)},
	Explains: []trial.Explanation{
		explains(history.ForgotKey|history.WasRefused|history.GotOldResult, "scope", "normalization.headers"),
	},
	Run: func(t *T) {
		c := conflicts.Result(t)
		t.Expect(c.retry).To(BeReplayOf(c.first))
		t.RequireWitness()
	},
}

// repeatedConflicts sends the refused request again, with nothing executed beside it.
var repeatedConflicts = &trial.Experiment[[]*Exchange]{
	Plan: Plan{Uses: uses(conflicts)}, Counted: true,
	Run: func(t *T) []*Exchange {
		call := soundConflict(t).refusal.Retry()
		return []*Exchange{t.SendOnce(call), t.SendOnce(call)}
	},
}

var conflictNoEffect = &Check{
	ID: "conflict.no-effect", Quick: true,
	Plan: Plan{Needs: needs(needsCounter), Uses: uses(repeatedConflicts)},
	Run: func(t *T) {
		if slices.ContainsFunc(repeatedConflicts.Result(t), (*Exchange).Succeeded) {
			t.BlockedBy("conflict.keeps-record")
		}
		t.RequireExactCount(repeatedConflicts.Effect(t))
	},
}

var conflictAnswer = &Check{
	ID: "conflict.answer", Quick: true,
	Plan: Plan{
		Needs: needs(promised("conflict", func(c *spec.Contract) bool { return c.Conflict.Stated() })),
		Uses:  uses(conflicts),
	},
	Run: func(t *T) { expectAnswer(t, provenConflict(t).refusal, t.Contract.Conflict, "conflict") },
}

// A conflict is what came of changing the sample under one key.
type conflict struct {
	first *Exchange
	// attempts are the changes that gave evidence, up to the first that was refused.
	attempts []attempt
	// refusal is an answer that was shown to be a conflict and no validation error, or nil.
	refusal *Exchange
	// retry is the original request, sent once more at the end.
	retry *Exchange
}

// An attempt is a changed request under the key of a first one. Its answer is nil if that proves nothing.
type attempt struct {
	first  *Exchange
	change payload.Change
	answer *Exchange
}

var needsChange = unless("the sample has no value that is safe to change; needs --other-data", "--other-data",
	func(t *Target) bool { return len(t.HarmlessChanges())+len(t.RiskyChanges()) > 0 })

// conflicts changes the sample until that is refused, and then retries the original. It starts with changes that
// would be harmless if the target executed them.
var conflicts = &trial.Experiment[conflict]{
	Plan: Plan{
		Needs: needs(needsChange), Sends: sends(spec.ChangedRequests), Executions: finishedKey(1),
		Changes: func(t *Target) []payload.Change {
			return slices.Concat(slices.Concat(t.HarmlessChanges()...), slices.Concat(t.RiskyChanges()...), t.Sample.Unknown())
		},
	},
	Run: func(t *T) conflict {
		c := conflict{first: t.FinishedKeyOr(t.SpareKey())}
		for _, alternatives := range t.HarmlessChanges() {
			if c.try(t, alternatives); c.refusal != nil || c.sawTrouble() {
				break
			}
		}
		for _, alternatives := range t.RiskyChanges() {
			if len(c.attempts) == 0 {
				c.try(t, alternatives)
			}
		}
		// One field that is left out is not yet a missing fingerprint.
		if c.refusal == nil && !c.sawTrouble() {
			if a := tryChange(t, c.first, t.Sample.Unknown(), nil); a.answer != nil && a.answer.Refused() {
				c.refusal = a.answer
			}
		}
		if c.refusal == nil && len(c.attempts) == 0 {
			t.Lacks("--other-data", "the target refuses each change in a way that may only mean that it is invalid")
		}
		c.retry = retryAfterConflict(t, c.first, c.refusal)
		return c
	},
}

func (c *conflict) try(t *T, alternatives []payload.Change) {
	if a := tryChange(t, c.first, alternatives, nil); a.answer != nil {
		if c.attempts = append(c.attempts, a); a.answer.Refused() {
			c.refusal = a.answer
		}
	}
}

// sawTrouble reports a changed request that executed or broke down, after which no other should be sent.
func (c *conflict) sawTrouble() bool {
	return slices.ContainsFunc(c.attempts, func(a attempt) bool {
		return a.answer.BrokeDown() || c.first.OtherExecution(a.answer)
	})
}

// retryAfterConflict sends the original again. If that is refused, a lock may have lingered, so it goes through
// both once more, with a longer pause. Only repeating the original could undo an overwriting.
func retryAfterConflict(t *T, first, refusal *Exchange) *Exchange {
	for try, pause := 1, client.ShortPause; ; try, pause = try+1, 4*pause {
		t.Sleep(pause)
		x := t.SendUntil(first.Retry(), (*Exchange).Refused)
		if !x.Refused() || try == client.Tries {
			return x
		}
		if refusal != nil {
			t.SendOnce(refusal.Retry())
		}
	}
}

// provenConflict returns a conflict with a refusal. If the target has none, that is another check's finding.
func provenConflict(t *T) conflict {
	c := conflicts.Result(t)
	if c.refusal == nil {
		t.BlockedBy("conflict.refused")
	}
	return c
}

// soundConflict is like provenConflict, for a check that sends changes itself. After a conflict that damages the
// record, those would execute.
func soundConflict(t *T) conflict {
	c := provenConflict(t)
	if BeReplayOf(c.first).Explain(c.retry) != nil {
		t.BlockedBy("conflict.keeps-record")
	}
	return c
}

// tryChange sends a changed request under a finished key. A refusal counts only if it is no validation error, and
// otherwise the next alternative is tried. Known is a refusal that was shown to be a conflict, or nil.
func tryChange(t *T, first *Exchange, alternatives []payload.Change, known *Exchange) attempt {
	for _, change := range alternatives {
		if known == nil {
			t.Sleep(client.ShortPause) // for a lock that lingers
		}
		// The first refusal is not asked for twice: a server that overwrites its record would then replay.
		x := t.SendUntil(first.With(change.Request), func(x *Exchange) bool {
			return x.Refused() && (known == nil || x.SaysConflict() || x.Resembles(known))
		})
		if !x.Refused() || isConflict(t, x, change, known) {
			return attempt{first, change, x}
		}
	}
	return attempt{first: first, change: alternatives[0]}
}

// isConflict reports whether a refusal is for the reused key, and not because the request is invalid.
func isConflict(t *T, refusal *Exchange, change payload.Change, known *Exchange) bool {
	isLikeKnown := refusal.Resembles(known)
	switch {
	case refusal.SaysConflict(), isLikeKnown && (refusal.SuggestsConflict() || change.Given):
		return true
	case !change.Request.UsedKeyOnly() && (known == nil || !t.Config.Quick):
		return t.Send(t.NewCall(change.Request)).Succeeded()
	case known == nil:
		return refusal.SuggestsConflict()
	case !isLikeKnown || t.Config.Quick:
		return false
	}
	// The change must not be executed to show that it is valid. But an invalid request may get another answer.
	invalid := invalidRequest.ResultIfAny(t)
	return invalid != nil && !invalid.Resembles(known)
}

// expectRefusal judges an attempt that gave evidence.
func expectRefusal(t *T, a attempt) {
	from, to := t.Shown(a.change)
	t.Tested(a.change.Subject)
	t.AdvisoryIf(t.Assumes(a.change) || a.change.Slight).Case(a.change.Subject, func(t *T) {
		t.Expect(a.answer).To(BeRefusedAfter(a.first, from+" became "+to))
	})
}
