package suite

import (
	"slices"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

var conflictChecks = []*check{
	conflictRefused, conflictEachField, conflictLongValue, conflictAddedParameter, conflictVolatileFields,
	conflictArrayOrder, conflictTypes, conflictBigIntegers, conflictKeepsRecord, conflictNoEffect, conflictAnswer,
}

const nothingToChange = "the sample has no value that is safe to change; name one with --vary"

// conflicts changes the sample until that is refused, and then retries the original.
var conflicts = &experiment{
	footprint: footprint{
		needs:   []need{unless(nothingToChange, func(t *target) bool { return len(t.mainChanges()) > 0 })},
		cost:    executions(1),
		changes: func(t *target) []payload.Change { return slices.Concat(t.mainChanges()...) },
	},
	run: func(t *trial) (episodes []episode) {
		first := t.shared(forConflicts)
		t.settle(first.retry())
		const enough = 3
		for _, alternatives := range t.mainChanges() {
			e := t.probe(first, alternatives, nil)
			if e.last != nil {
				episodes = append(episodes, e)
			}
			// One field that is left out is not yet a missing fingerprint.
			if e.last != nil && (!e.last.succeeded() || t.relate(first, e.last) == different) || len(episodes) == enough {
				break
			}
		}
		if len(episodes) == 0 {
			t.undecided("the target finds every change to the sample invalid; give a sample with an amount or a free text")
		}
		last := &episodes[len(episodes)-1]
		last.others = []*exchange{t.retryAfterConflict(first, last.last)}
		return episodes
	},
}

// retryAfterConflict sends the original again. If that is refused, a lock may have lingered, so it goes
// through both once more, with a longer pause. Only repeating the original could undo an overwriting.
func (t *trial) retryAfterConflict(first, conflict *exchange) (x *exchange) {
	for try, pause := 1, firstPause; ; try, pause = try+1, 4*pause {
		t.sleep(pause)
		if x = t.askUntil(first.retry(), (*exchange).refused); !x.refused() || try == errorTries {
			return x
		}
		t.send(conflict.retry())
	}
}

// provenRefusal returns the refusal that the conflicts experiment ended with, or nil.
func provenRefusal(episodes []episode) *exchange {
	if len(episodes) == 0 || !episodes[len(episodes)-1].last.refused() {
		return nil
	}
	return episodes[len(episodes)-1].last
}

// proof returns a true conflict. If the target has none, it ends the trial, since that is the finding.
func (t *trial) proof() *exchange {
	proof := provenRefusal(t.observe(conflicts))
	if proof == nil {
		t.blockedBy("conflict.refused")
	}
	return proof
}

// proofIfAny is like proof, for a check that can show the fault itself when conflict.refused is not selected.
func (t *trial) proofIfAny() *exchange {
	t.escalates = true
	if t.selects("conflict.refused") {
		return t.proof()
	}
	return provenRefusal(t.glance(conflicts))
}

// expectRefusal judges a probe, and reports whether it was evidence.
func (t *trial) expectRefusal(e episode) bool {
	if e.last == nil {
		return false
	}
	t.inCase(e.change.Subject, func() {
		t.advisoryIf(t.assumes(e.change) || e.change.Slight)
		t.Expect(e.last).To(t.beRefusedAfter(e.first, e.change))
	})
	return true
}

var conflictRefused = &check{
	id: "conflict.refused", quick: true, uses: []*experiment{conflicts},
	run: func(t *trial) {
		t.escalates = true
		episodes := t.observe(conflicts)
		if provenRefusal(episodes) != nil && t.selects("conflict.each-field") {
			return // which reports the fields that are left out
		}
		for _, e := range episodes {
			t.expectRefusal(e)
		}
	},
}

var conflictKeepsRecord = &check{
	id: "conflict.keeps-record", quick: true, uses: []*experiment{conflicts},
	run: func(t *trial) {
		episodes := t.observe(conflicts)
		e := episodes[len(episodes)-1]
		t.Expect(e.others[0]).To(t.beReplayOf(e.first))
		t.requireWitness()
	},
}

// refusals repeats the refused request, with nothing executed beside it.
var refusals = &experiment{
	footprint: footprint{needs: conflicts.needs},
	after:     []*experiment{conflicts}, counted: true,
	run: func(t *trial) []episode {
		changed := t.proof().request
		t.exchanges = nil // what the proof took was not counted
		first := t.shared(forConflicts)
		return []episode{{others: []*exchange{t.send(first.retry().with(changed)), t.send(first.retry().with(changed))}}}
	},
}

var conflictNoEffect = &check{
	id: "conflict.no-effect", quick: true, uses: []*experiment{refusals},
	footprint: footprint{needs: []need{needsCounter}},
	run: func(t *trial) {
		if slices.ContainsFunc(t.observe(refusals)[0].others, (*exchange).succeeded) {
			t.blockedBy("conflict.keeps-record")
		}
		t.rely(t.effectOf(refusals))
	},
}

var conflictAnswer = &check{
	id: "conflict.answer", quick: true, uses: []*experiment{conflicts},
	footprint: footprint{needs: []need{promised(func(c *spec.Contract) bool { return c.Conflict.Stated() })}},
	run:       func(t *trial) { t.expectAnswer(t.proof(), t.contract.Conflict, "conflict") },
}

// footprintOf is that of trying some changes. Lack says why there may be none.
func footprintOf(find func(*target) []sampleChanges, lack string) footprint {
	return footprint{
		needs:   []need{unless(lack, func(t *target) bool { return len(find(t)) > 0 })},
		cost:    func(t *target) int { return costOf(t, find(t)) },
		changes: func(t *target) []payload.Change { return allChanges(find(t)) },
	}
}

// refusalCheck makes a check which expects each of some changes to be refused.
func refusalCheck(id, lack string, find func(*target) []sampleChanges) *check {
	return &check{
		id: id, uses: []*experiment{conflicts}, footprint: footprintOf(find, lack),
		run: func(t *trial) { t.expectAllRefused(find(t.target), t.proofIfAny()) },
	}
}

// expectAllRefused executes each sample, and probes each of its changes.
func (t *trial) expectAllRefused(all []sampleChanges, proof *exchange) {
	var shown, unshown []string
	for _, changes := range all {
		first := t.established(changes.sample, forConflicts)
		for _, alternatives := range changes.fields {
			subject := alternatives[0].Subject
			if first == nil || !t.expectRefusal(t.probe(first, alternatives, proof)) {
				unshown = append(unshown, subject)
				continue
			}
			if shown = append(shown, subject); len(t.breaches) > 0 && t.breaches[len(t.breaches)-1].symptom == executedAgain {
				return // each further change would execute too
			}
		}
	}
	if len(shown) == 0 {
		t.skip("no valid change was found for %s", list(unique(unshown)))
	}
	t.note("changed %s", list(unique(shown)))
	if len(unshown) > 0 {
		t.note("no valid change was shown for %s", list(unique(unshown)))
	}
}

// established returns a complete execution of a request, or nil if the target refuses that request.
func (t *trial) established(request *payload.Request, r role) *exchange {
	if request == t.sample {
		return t.shared(r)
	}
	first := t.start(t.fresh(request))
	if !first.succeeded() {
		return nil
	}
	t.settle(first.retry())
	return first
}

var conflictEachField = &check{
	id: "conflict.each-field", quick: true, uses: []*experiment{conflicts},
	footprint: footprintOf(func(t *target) []sampleChanges { return t.fieldChanges() }, nothingToChange),
	run: func(t *trial) {
		t.expectAllRefused(t.fieldChanges(), t.proofIfAny())
		if spared := t.sparedFields(); len(spared) > 0 {
			t.note("left %s alone; --vary allows a change", list(spared))
		}
	},
}

var (
	conflictVolatileFields = refusalCheck("conflict.volatile-fields", "the sample has no time or nonce", (*target).volatileChanges)
	conflictArrayOrder     = refusalCheck("conflict.array-order", "the sample has no array of two different items", inFirstSample(payload.Policy.Swapped))
	conflictBigIntegers    = refusalCheck("conflict.big-integers", "needs --vary with an integer field", func(t *target) []sampleChanges {
		return fromPairs(firstOf(t, t.policy.BigIntegers))
	})
)

func (t *target) addedParameters() []sampleChanges {
	if len(t.policy.Fields) > 0 {
		return nil
	}
	return []sampleChanges{{sample: t.sample, fields: eachAlone(t.policy.Added(t.sample))}}
}

var conflictAddedParameter = &check{
	id: "conflict.added-parameter", uses: []*experiment{conflicts},
	footprint: footprintOf((*target).addedParameters, "the contract lists the compared fields"),
	run: func(t *trial) {
		proof := t.proofIfAny()
		t.escalates = false // to a server that looks keys up by URL, this is another operation
		t.expectAllRefused(t.addedParameters(), proof)
	},
}

var retypedNumbers = inFirstSample(payload.Policy.Retyped)

var conflictTypes = &check{
	id: "conflict.types", uses: []*experiment{conflicts},
	footprint: footprintOf(retypedNumbers, "the sample has no number that could be a string"),
	run: func(t *trial) {
		proof, changes := t.proofIfAny(), retypedNumbers(t.target)[0]
		first, change := t.established(changes.sample, forConflicts), changes.fields[0][0]
		if first == nil {
			t.skip("the target refuses the sample that has the number")
		}
		e := t.probe(first, changes.fields[0], proof)
		if e.last == nil {
			t.skip("the target takes no string for %s", change.Subject)
		}
		if t.relate(first, e.last) == same {
			// What the target makes of the string under a new key shows whether it means something else by it.
			answer := t.start(t.fresh(change.Request))
			switch leaf, echoed := witness.Echo(answer.Body, change.Field.Name, change.From); {
			case answer.succeeded() && echoed && !leaf.IsText:
				t.note("the target reads the string as the number")
				return
			case answer.succeeded() && echoed && t.contract.Levels["conflict.types"] == "":
				t.level = t.contract.Level(requirementOf("conflict.refused"))
			}
		}
		t.expectRefusal(e)
	},
}

var conflictLongValue = &check{
	id: "conflict.long-value", uses: []*experiment{conflicts, longValue},
	run: func(t *trial) {
		proof, e := t.proofIfAny(), t.observe(longValue)[0]
		if !t.expectRefusal(t.probe(e.first, []payload.Change{e.change}, proof)) {
			t.undecided("the target found the changed text invalid")
		}
	},
}
