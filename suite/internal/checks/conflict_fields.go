package checks

import (
	"slices"

	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

var conflictFieldChecks = []*Check{
	conflictEachField, conflictLongValue, conflictAddedParameter, conflictVolatileFields, conflictArrayOrder,
	conflictTypes, conflictBigIntegers,
}

var conflictEachField = &Check{
	ID: "conflict.each-field", Quick: true, SecondExecutionFails: true, TestsEachField: true,
	Plan: planToRefuse((*Target).FieldChanges, needsChange),
	Explains: []trial.Explanation{
		explains(history.GotOldResult, "conflict", "normalization.keeps-differences", "concurrency.different-requests"),
	},
	Run: func(t *T) { expectEachRefused(t, t.FieldChanges()) },
}

var conflictVolatileFields = refusalCheck("conflict.volatile-fields", (*Target).VolatileChanges,
	"the sample has no time or nonce that may be changed")

var conflictArrayOrder = refusalCheck("conflict.array-order", againstSample(payload.Policy.Swapped),
	"the sample has no array of two different items")

var bigIntegers = target.Remembered(func(t *Target) []target.ChangeSet {
	return target.EachAlone(target.InFirstSample(t, t.Policy.BigIntegers)...)
})

var conflictBigIntegers = &Check{
	ID: "conflict.big-integers", SecondExecutionFails: true,
	Plan: planToRefuse(bigIntegers, needsField("integer field", payload.Policy.BigIntegers)),
	Run:  func(t *T) { expectEachRefused(t, bigIntegers(t.Target)) },
}

var addedParameters = againstSample(payload.Policy.Added)

// To a server that looks keys up by URL, a request with another query is another operation. So a second execution
// is only a warning here.
var conflictAddedParameter = &Check{
	ID: "conflict.added-parameter",
	Plan: planToRefuse(addedParameters,
		unless("only the contract's fields, or GraphQL's variables, are compared", "", func(t *Target) bool {
			return len(t.Policy.Fields) == 0 && !t.Policy.GraphQL
		})),
	Run: func(t *T) { expectEachRefused(t, addedParameters(t.Target)) },
}

var retypedNumber = againstSample(payload.Policy.Retyped)

var conflictTypes = &Check{
	ID: "conflict.types", SecondExecutionFails: true,
	Plan: planToRefuse(retypedNumber, hasAny(retypedNumber, "the sample has no number that could be a string")),
	Run: func(t *T) {
		known, set := soundConflict(t).refusal, retypedNumber(t.Target)[0]
		first := finishedKeyFor(t, set.First.Request)
		if first == nil {
			t.CannotTest("the target refuses the sample that has the number")
		}
		a := tryChange(t, first, set.Cases[0], known)
		if a.answer == nil {
			t.Skip("the target takes no string for %s", a.change.Subject)
		}
		if first.SameExecution(a.answer) && !a.change.Request.UsedKeyOnly() {
			// What the target makes of the string under a new key shows whether it means something else by it.
			x := t.Send(t.NewCall(a.change.Request))
			switch echo, isEchoed := witness.Echo(x.Body, a.change.Field.Name, a.change.From); {
			case x.Succeeded() && isEchoed && !echo.IsText:
				t.Note("the target reads the string as the number")
				return
			case x.Succeeded() && isEchoed && t.Contract.Levels["conflict.types"] == "":
				t = t.At(t.LevelOf("conflict.refused"))
			}
		}
		expectRefusal(t, a)
	},
}

var conflictLongValue = &Check{
	ID: "conflict.long-value", SecondExecutionFails: true,
	Plan: Plan{Uses: uses(conflicts, longValue)},
	Run: func(t *T) {
		known, long := soundConflict(t).refusal, longValue.Result(t)
		if long.first.OtherExecution(long.retry) {
			t.BlockedBy("replay.large")
		}
		a := tryChange(t, long.first, []payload.Change{long.changedEnd}, known)
		if a.answer == nil {
			t.Undecided("the target found the changed text invalid")
		}
		expectRefusal(t, a)
	},
}

// A finder returns the changes that a check tries.
type finder = func(*Target) []target.ChangeSet

// againstSample makes a finder of a search for changes. It takes the first sample that has any.
func againstSample(search func(payload.Policy, *payload.Request) []payload.Change) finder {
	return target.Remembered(func(t *Target) []target.ChangeSet {
		return target.InFirstSample(t, func(sample *payload.Request) []target.ChangeSet {
			return target.EachAlone(payload.Pair{First: payload.Change{Request: sample}, Others: search(t.Policy, sample)})
		})
	})
}

func hasAny(find finder, otherwise string) trial.Need {
	return unless(otherwise, "", func(t *Target) bool { return len(find(t)) > 0 })
}

// refusalCheck makes a check which expects each of some changes to be refused.
func refusalCheck(id string, find finder, otherwise string) *Check {
	find = target.Remembered(find)
	return &Check{
		ID: id, SecondExecutionFails: true,
		Plan: planToRefuse(find, hasAny(find, otherwise)),
		Run:  func(t *T) { expectEachRefused(t, find(t.Target)) },
	}
}

func planToRefuse(find finder, need trial.Need) Plan {
	plan := planToChange(find, need)
	plan.Executions = func(t *Target) (cost int) {
		if t.Config.Quick {
			return 0
		}
		// Unless a code proves a conflict, a harmless change may be executed to show that it is valid.
		hasCode := t.Contract.Conflict.Code != "" && !t.Contract.Assumes("conflict.code")
		for _, set := range find(t) {
			mayExecute := func(c []payload.Change) bool { return !hasCode && !c[0].Request.UsedKeyOnly() }
			cost += 1 + history.HowMany(set.Cases, mayExecute)
		}
		return cost
	}
	return plan
}

func planToChange(find finder, all ...trial.Need) Plan {
	return Plan{
		Needs: all, Uses: uses(conflicts), MayUse: uses(invalidRequest),
		Executions: func(t *Target) int { return len(find(t)) },
		Changes: func(t *Target) (changes []payload.Change) {
			for _, set := range find(t) {
				changes = append(append(changes, set.First), slices.Concat(set.Cases...)...)
			}
			return changes
		},
	}
}

// expectEachRefused executes the first request of each set, and tries each of its changes under that key.
func expectEachRefused(t *T, sets []target.ChangeSet) {
	known := soundConflict(t).refusal
	var shown, unshown []string
	for _, set := range sets {
		first := finishedKeyFor(t, set.First.Request)
		for _, alternatives := range set.Cases {
			a := attempt{change: alternatives[0]}
			if first != nil {
				a = tryChange(t, first, alternatives, known)
			}
			if a.answer == nil {
				unshown = append(unshown, a.change.Subject)
				continue
			}
			shown = append(shown, a.change.Subject)
			if expectRefusal(t, a); first.OtherExecution(a.answer) {
				return // each further change would execute too
			}
		}
	}
	const noneValid = "no change to %s was shown to be valid"
	switch {
	case len(shown) > 0:
	case t.TestsEachField(): // the other checks make up their values
		t.Lacks("--other-data", noneValid, list(unshown))
	default:
		t.CannotTest(noneValid, list(unshown))
	}
	t.Note("changed %s", list(shown))
	if len(unshown) > 0 {
		t.Note("no valid change was shown for %s", list(unshown))
	}
}

// finishedKeyFor returns an execution of a request whose key replays, or nil if there can be none. Why a request is
// not replayed is for other checks to say.
func finishedKeyFor(t *T, request *payload.Request) *Exchange {
	if request == t.Sample {
		return t.FinishedKeyOr(t.SpareKey())
	}
	first := t.Send(t.NewCall(request))
	if !first.Succeeded() {
		return nil
	}
	if retry := t.Retry(first.Call); !retry.Succeeded() || first.OtherExecution(retry) {
		return nil
	}
	return first
}
