package suite

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

var normalizationChecks = []*check{
	normalizationMemberOrder, normalizationSpelling, normalizationHeaders, normalizationBoundary, normalizationHasDefaults,
	normalizationDefaults, normalizationAliases, normalizationURLs, normalizationIgnoredFields, normalizationKeepsDifferences,
}

// equivalenceCheck makes a check which expects each of some requests to be taken for the first of its pair.
func equivalenceCheck(id string, precondition need, find func(*target) []payload.Pair) *check {
	return &check{
		id: id, uses: []*experiment{conflicts},
		footprint: footprint{
			needs:   []need{precondition, unless("the sample has nothing to which this applies", func(t *target) bool { return len(find(t)) > 0 })},
			cost:    func(t *target) int { return len(find(t)) },
			changes: func(t *target) []payload.Change { return changesIn(find(t)) },
		},
		run: func(t *trial) {
			// A server that compares nothing takes these for equal too, so a replay alone proves nothing.
			proof := t.proof()
			t.escalates = true
			shown := 0
			for _, pair := range find(t.target) {
				first := t.established(pair.First.Request, forEquivalents)
				for i := 0; first != nil && i < len(pair.Others); i++ {
					shown += t.expectEquivalent(first, pair.Others[i], proof)
				}
			}
			if shown == 0 {
				t.skip("the target finds these requests invalid")
			}
		},
	}
}

// expectEquivalent returns 1 if it could judge the change, and 0 if that is invalid under any key.
func (t *trial) expectEquivalent(first *exchange, change payload.Change, proof *exchange) (shown int) {
	x := t.ask(first.retry().with(change.Request))
	if x.refused() && !t.provesConflict(x, proof) && !t.isValid(change.Request) {
		t.note("%s is invalid to the target", cmp.Or(change.To, change.Subject))
		return 0
	}
	t.inCase(change.Subject, func() {
		t.advisoryIf(t.assumes(change))
		t.Expect(x).To(t.beReplayOf(first))
	})
	return 1
}

func noPrecondition(*target) string { return "" }

// against pairs a sample with the changes that a function finds in it, if it finds any.
func against(sample *payload.Request, changes ...payload.Change) []payload.Pair {
	changes = slices.DeleteFunc(changes, func(change payload.Change) bool { return change.Request == nil })
	if len(changes) == 0 {
		return nil
	}
	return []payload.Pair{{First: payload.Change{Request: sample}, Others: changes}}
}

var (
	normalizationMemberOrder = equivalenceCheck("normalization.member-order", noPrecondition, func(t *target) []payload.Pair {
		// Where a document has a sample with nested members, that shows more.
		reordered := func(sample *payload.Request) []payload.Pair {
			return against(sample, payload.Change{Request: sample.Reordered()})
		}
		nested := firstOf(t, func(sample *payload.Request) []payload.Pair {
			if !slices.ContainsFunc(sample.Fields(), func(f payload.Field) bool { return strings.Contains(f.Name, ".") }) {
				return nil
			}
			return reordered(sample)
		})
		if len(nested) > 0 {
			return nested
		}
		return reordered(t.sample)
	})
	normalizationSpelling = equivalenceCheck("normalization.spelling", noPrecondition, func(t *target) []payload.Pair {
		return against(t.sample, t.sample.Respellings()...)
	})
	normalizationBoundary = equivalenceCheck("normalization.boundary", noPrecondition, func(t *target) []payload.Pair {
		return firstOf(t, func(sample *payload.Request) []payload.Pair {
			return against(sample, payload.Change{Request: sample.WithNewBoundary()})
		})
	})
	normalizationDefaults = equivalenceCheck("normalization.defaults", needsDefaults, func(t *target) []payload.Pair {
		return against(t.sample, t.policy.DefaultsToggled(t.sample)...)
	})
	normalizationAliases = equivalenceCheck("normalization.aliases", promised(func(c *spec.Contract) bool { return len(c.Compare.Aliases) > 0 }),
		func(t *target) []payload.Pair { return firstOf(t, t.policy.Aliased) })
	normalizationURLs = equivalenceCheck("normalization.urls", promised(func(c *spec.Contract) bool { return len(c.Compare.URLs) > 0 }),
		func(t *target) []payload.Pair { return firstOf(t, t.policy.URLSpellings) })
	normalizationIgnoredFields = equivalenceCheck("normalization.ignored-fields", promised(func(c *spec.Contract) bool { return len(c.Compare.Ignore) > 0 }),
		func(t *target) []payload.Pair {
			return firstOf(t, func(sample *payload.Request) []payload.Pair { return against(sample, t.policy.Ignored(sample)...) })
		})
)

var needsDefaults = promised(func(c *spec.Contract) bool { return c.Compare.Defaults })

var normalizationHeaders = &check{
	id:        "normalization.headers",
	footprint: footprint{cost: executions(1)},
	run: func(t *trial) {
		t.requireIdentity()
		t.escalates = true
		first := t.shared(forEquivalents)
		retry, trace := first.retry(), strings.ReplaceAll(uuid.NewString(), "-", "")
		retry.extra = http.Header{
			"Traceparent": {fmt.Sprintf("00-%s-%s-01", trace, trace[:16])}, "X-Request-Id": {uuid.NewString()},
			"X-Correlation-Id": {rand.Text()}, "X-Retry-Count": {"1"}, "User-Agent": {t.sample.Header.Get("User-Agent") + " (retry)"},
		}
		t.Expect(t.ask(retry)).To(t.beReplayOf(first))
	},
}

// normalizationHasDefaults needs no knowledge of the defaults: a switch has only two values to equal.
var normalizationHasDefaults = &check{
	id: "normalization.has-defaults", uses: []*experiment{conflicts},
	footprint: footprint{
		needs:   []need{needsDefaults, unless("the schema has no switch with a default", func(t *target) bool { return len(t.policy.Switches(t.sample)) > 0 })},
		cost:    func(t *target) int { return len(t.policy.Switches(t.sample)) },
		changes: func(t *target) []payload.Change { return changesIn(t.policy.Switches(t.sample)) },
	},
	run: func(t *trial) {
		t.proof()
		for _, pair := range t.policy.Switches(t.sample) {
			t.inCase(pair.First.Subject, func() {
				t.advisoryIf(t.assumes(pair.First))
				first := t.establish(pair.First.Request)
				x := t.ask(first.retry().with(pair.Others[0].Request))
				if !x.succeeded() {
					x = t.ask(first.retry().with(pair.Others[1].Request))
				}
				t.Expect(x).To(t.beReplayOf(first))
			})
		}
	},
}

var normalizationKeepsDifferences = refusalCheck("normalization.keeps-differences", "the sample has no URL or free text, and the contract keeps no omitted field apart",
	func(t *target) []sampleChanges { return fromPairs(firstOf(t, t.policy.NearMisses)) })
