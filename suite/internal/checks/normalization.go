package checks

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

var normalizationChecks = []*Check{
	normalizationMemberOrder, normalizationSpelling, normalizationHeaders, normalizationBoundary,
	normalizationHasDefaults, normalizationDefaults, normalizationAliases, normalizationURLs,
	normalizationIgnoredFields, normalizationKeepsDifferences,
}

var normalizationMemberOrder = equivalenceCheck(Check{
	ID:       "normalization.member-order",
	Explains: []trial.Explanation{explains(history.WasRefused, "normalization")},
}, func(t *Target) []target.ChangeSet {
	// A sample with nested members shows more.
	isNested := func(sample *payload.Request) bool {
		return slices.ContainsFunc(sample.Fields(), func(f payload.Field) bool { return strings.Contains(f.Name, ".") })
	}
	sample := t.Samples[max(slices.IndexFunc(t.Samples, isNested), 0)]
	return respelt(sample, payload.Change{Request: sample.Reordered()})
})

var normalizationSpelling = equivalenceCheck(Check{ID: "normalization.spelling"}, func(t *Target) []target.ChangeSet {
	return respelt(t.Sample, t.Sample.Respellings()...)
})

var normalizationBoundary = equivalenceCheck(Check{ID: "normalization.boundary"}, func(t *Target) []target.ChangeSet {
	return target.InFirstSample(t, func(sample *payload.Request) []target.ChangeSet {
		return respelt(sample, payload.Change{Request: sample.WithNewBoundary()})
	})
})

var needsDefaults = promised("compare.defaults", func(c *spec.Contract) bool { return c.Compare.Defaults })

var normalizationDefaults = equivalenceCheck(Check{ID: "normalization.defaults"}, func(t *Target) []target.ChangeSet {
	return respelt(t.Sample, t.Policy.DefaultsToggled(t.Sample)...)
}, needsDefaults, needsOperation)

var normalizationAliases = equivalenceCheck(Check{ID: "normalization.aliases"}, func(t *Target) []target.ChangeSet {
	return target.EachAlone(target.InFirstSample(t, t.Policy.Aliased)...)
}, promised("compare.aliases", func(c *spec.Contract) bool { return len(c.Compare.Aliases) > 0 }))

var normalizationURLs = equivalenceCheck(Check{ID: "normalization.urls"}, func(t *Target) []target.ChangeSet {
	return target.EachAlone(target.InFirstSample(t, t.Policy.URLSpellings)...)
}, promised("compare.urls", func(c *spec.Contract) bool { return len(c.Compare.URLs) > 0 }))

var normalizationIgnoredFields = equivalenceCheck(Check{ID: "normalization.ignored-fields"},
	againstSample(payload.Policy.Ignored),
	promised("compare.ignore", func(c *spec.Contract) bool { return len(c.Compare.Ignore) > 0 }))

// respelt returns a sample with its other spellings, less those that do not exist.
func respelt(sample *payload.Request, spellings ...payload.Change) []target.ChangeSet {
	spellings = history.Where(spellings, func(change payload.Change) bool { return change.Request != nil })
	return target.EachAlone(payload.Pair{First: payload.Change{Request: sample}, Others: spellings})
}

// equivalenceCheck completes a check which expects each of some requests to be taken for the first of its set.
func equivalenceCheck(check Check, find finder, promise ...trial.Need) *Check {
	find = target.Remembered(find)
	applies := unless("the sample has nothing to which this applies", "", func(t *Target) bool {
		return len(find(t)) > 0 || slices.ContainsFunc(promise, func(need trial.Need) bool { return need(t) != nil })
	})
	check.Plan, check.SecondExecutionFails = planToChange(find, append(promise, applies)...), true
	check.Run = func(t *T) {
		// A server that compares nothing takes these for equal too, so a replay alone proves nothing.
		known, judged := soundConflict(t).refusal, 0
		for _, set := range find(t.Target) {
			if first := finishedKeyFor(t, set.First.Request); first != nil {
				judged += history.HowMany(slices.Concat(set.Cases...), func(change payload.Change) bool {
					return expectEquivalent(t, first, change, known)
				})
			}
		}
		if judged == 0 {
			t.CannotTest("the target finds these requests invalid")
		}
	}
	return &check
}

// expectEquivalent reports whether it could judge the change, which it cannot if that is invalid under any key.
func expectEquivalent(t *T, first *Exchange, change payload.Change, known *Exchange) (judged bool) {
	x := t.Send(first.With(change.Request))
	if x.Refused() && !isConflict(t, x, change, known) {
		t.Note("%s is invalid to the target", cmp.Or(change.Subject, "the other spelling"))
		return false
	}
	t.AdvisoryIf(t.Assumes(change)).Case(change.Subject, func(t *T) { t.Expect(x).To(BeReplayOf(first)) })
	return true
}

var normalizationHeaders = &Check{
	ID: "normalization.headers", SecondExecutionFails: true,
	Plan: Plan{Executions: finishedKey(0)},
	Run: func(t *T) {
		t.RequireIdentity()
		first := t.FinishedKey()
		retry, trace := first.Retry(), strings.ReplaceAll(uuid.NewString(), "-", "")
		retry.ExtraHeader = http.Header{
			"Traceparent":      {fmt.Sprintf("00-%s-%s-01", trace, trace[:16])},
			"X-Request-Id":     {uuid.NewString()},
			"X-Correlation-Id": {uuid.NewString()},
			"X-Retry-Count":    {"1"},
			"User-Agent":       {t.Sample.Header.Get("User-Agent") + " (retry)"},
		}
		retry.ExtraHeader.Del(t.Contract.Key.Name)
		t.Expect(t.Send(retry)).To(BeReplayOf(first))
	},
}

var switches = target.Remembered(func(t *Target) []target.ChangeSet {
	return target.EachAlone(t.Policy.Switches(t.Sample)...)
})

// needsSwitch waits for a schema, which alone can tell whether there is one.
func needsSwitch(t *Target) *trial.Skipped {
	if t.Given.Operation == nil || len(switches(t)) > 0 {
		return nil
	}
	if payload.WouldFind(payload.Policy.Switches, t.Policy, t.Sample) {
		return &trial.Skipped{Reason: "no switch with a default may be left out; needs --vary", Flags: []string{"--vary"}}
	}
	return &trial.Skipped{Reason: "the schema has no switch with a default", Inapplicable: true}
}

// This needs no knowledge of the defaults: a switch has only two values to equal.
var normalizationHasDefaults = &Check{
	ID:       "normalization.has-defaults",
	Plan:     planToChange(switches, needsDefaults, needsOperation, needsSwitch),
	Explains: []trial.Explanation{explains(history.WasRefused, "normalization.defaults")},
	Run: func(t *T) {
		soundConflict(t)
		for _, set := range switches(t.Target) {
			t.AdvisoryIf(t.Assumes(set.First)).Case(set.First.Subject, func(t *T) {
				omitted, off, on := set.First.Request, set.Cases[0][0].Request, set.Cases[1][0].Request
				first := t.Settle(t.Execute(omitted))
				x := t.Send(first.With(off))
				if !x.Succeeded() {
					x = t.Send(first.With(on))
				}
				t.Expect(x).To(BeReplayOf(first))
			})
		}
	},
}

var normalizationKeepsDifferences = refusalCheck("normalization.keeps-differences", func(t *Target) []target.ChangeSet {
	return target.EachAlone(target.InFirstSample(t, t.Policy.NearMisses)...)
}, "the sample has no free text, and the contract names no field for this")
