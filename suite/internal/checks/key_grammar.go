package checks

import (
	"net/http"
	"slices"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

var grammarChecks = []*Check{keyAccepted, keyRefused}

const noGrammar = "not in this contract (key.maxLength and the like)"

var keyAccepted = &Check{
	ID: "key.accepted",
	Plan: Plan{
		Needs:      needs(unless(noGrammar, "--profile", func(t *Target) bool { return len(t.Keys.Valid()) > 0 })),
		Executions: func(t *Target) int { return len(t.Keys.Valid()) },
	},
	Explains: []trial.Explanation{explains(history.AnySymptom, "key.refused")},
	Run: func(t *T) {
		for _, valid := range t.Keys.Valid() {
			t.AdvisoryIf(grammarIsAssumed(t)).Case(valid.Subject, func(t *T) {
				x := t.Send(history.Call{Request: t.Sample, Key: valid.Key})
				wasUsed := x.SaysConflict() || x.Status == http.StatusConflict || x.Status == http.StatusGone
				if wasUsed && len(x.Key) <= target.GuessableKeyLength {
					return
				}
				t.Expect(x).To(Execute("an execution"))
			})
		}
	},
}

func grammarIsAssumed(t *T) bool {
	facts := []string{"key.minLength", "key.maxLength", "key.alphabet", "key.pattern", "key.format"}
	return slices.ContainsFunc(facts, t.Contract.Assumes)
}

var keyRefused = &Check{
	ID: "key.refused",
	Plan: Plan{
		Needs: needs(unless(noGrammar, "--profile", func(t *Target) bool { return len(t.Keys.Invalid()) > 0 })),
		Sends: sends(spec.UnusualKeys), SpareParents: 1,
	},
	Run: func(t *T) {
		// Each key that is wrongly accepted executes, and under a rate limit each takes a turn.
		const enoughFindings, pacedCases = 3, 8
		keys := t.Keys.Invalid()
		if t.Paced() && len(keys) > pacedCases {
			keys = keys[:pacedCases]
			t.Note("with %d invalid keys, because of the rate limit", pacedCases)
		}
		// A grammar binds clients. Only a promised answer binds the server to enforce it.
		t = t.AdvisoryIf(!t.Contract.Key.Invalid.Stated() || grammarIsAssumed(t))
		spare := t.NewCall(t.Sample) // none of them should use its parent
		for i := 0; i < len(keys) && len(t.Findings()) < enoughFindings; i++ {
			t.Case(keys[i].Subject, func(t *T) {
				x := t.SendOnce(history.Call{Request: t.Sample, Key: keys[i].Key}.OnParentOf(spare))
				t.Expect(x).To(BeRefused())
				expectAnswer(t, x, t.Contract.Key.Invalid, "key.invalid")
			})
		}
	},
}
