package suite

import (
	"cmp"
	"slices"

	"github.com/idemspec/idemspec/suite/internal/payload"
)

// maxFields bounds how many fields of a sample are changed in turn. The seed picks them from a larger one.
const maxFields = 64

// sampleChanges are the changes to try under the key of one request: for each field, its alternatives.
type sampleChanges struct {
	sample *payload.Request
	fields [][]payload.Change
	// lead is how the request itself differs from the user's, if it does.
	lead payload.Change
}

// comparedChanges returns the changes of the compared fields that pass a filter. A field that several
// samples have is changed in the first.
func (t *target) comparedChanges(wanted func(payload.Field) bool) (all []sampleChanges) {
	seen, samples := map[string]bool{}, t.samples
	if t.config.Quick {
		samples = samples[:1]
	}
	for _, sample := range samples {
		fields := slices.DeleteFunc(t.policy.Compared(sample), func(f payload.Field) bool { return seen[f.Label()] || !wanted(f) || t.policy.Protects(f) })
		if len(fields) > maxFields {
			// The last is kept, since a hash of the start misses that.
			t.random().Shuffle(len(fields)-1, func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
			fields = fields[len(fields)-maxFields:]
		}
		changes := sampleChanges{sample: sample}
		for _, field := range fields {
			if alternatives := t.policy.Changes(sample, field); len(alternatives) > 0 {
				seen[field.Label()], changes.fields = true, append(changes.fields, alternatives)
			}
		}
		if len(changes.fields) > 0 {
			all = append(all, changes)
		}
	}
	return all
}

func (t *target) volatileChanges() []sampleChanges { return t.comparedChanges(payload.Field.Volatile) }

// mainChanges returns the main sample's few changes that are surest to be valid and to matter.
func (t *target) mainChanges() [][]payload.Change {
	all := t.fieldChanges()
	if len(all) == 0 || all[0].sample != t.sample {
		return nil
	}
	fields := slices.Clone(all[0].fields)
	slices.SortStableFunc(fields, func(a, b []payload.Change) int {
		x, y := a[0].Field, b[0].Field
		return cmp.Or(
			before(!t.assumes(a[0]), !t.assumes(b[0])), before(!x.Absent, !y.Absent), before(x.Part == payload.Body, y.Part == payload.Body),
			before(x.Kind == payload.Number, y.Kind == payload.Number), before(len(x.Choices()) == 0, len(y.Choices()) == 0),
		)
	})
	const few = 6
	return fields[:min(len(fields), few)]
}

// sparedFields lists the values of the sample that are too risky to change unasked.
func (t *target) sparedFields() (names []string) {
	for _, field := range t.policy.Compared(t.sample) {
		if field.Part != payload.Path && field.Name != t.policy.KeyField && t.policy.Protects(field) && !field.Among(t.policy.Keep) && payload.Shown(field.Value) == field.Value {
			names = append(names, field.Label())
		}
	}
	return names
}

// firstOf returns what a search finds in the first sample in which it finds anything.
func firstOf[T payload.Change | payload.Pair](t *target, find func(*payload.Request) []T) []T {
	for _, sample := range t.samples {
		if found := find(sample); len(found) > 0 {
			return found
		}
	}
	return nil
}

func inFirstSample(find func(payload.Policy, *payload.Request) []payload.Change) func(*target) []sampleChanges {
	return func(t *target) []sampleChanges {
		for _, sample := range t.samples {
			if changes := find(t.policy, sample); len(changes) > 0 {
				return []sampleChanges{{sample: sample, fields: eachAlone(changes)}}
			}
		}
		return nil
	}
}

func fromPairs(pairs []payload.Pair) (all []sampleChanges) {
	for _, pair := range pairs {
		all = append(all, sampleChanges{sample: pair.First.Request, fields: eachAlone(pair.Others), lead: pair.First})
	}
	return all
}

// eachAlone makes each change a case with no alternative.
func eachAlone(changes []payload.Change) [][]payload.Change {
	return slices.Collect(slices.Chunk(changes, 1))
}

func allChanges(all []sampleChanges) (changes []payload.Change) {
	for _, sample := range all {
		changes = append(append(changes, sample.lead), slices.Concat(sample.fields...)...)
	}
	return changes
}

func changesIn(pairs []payload.Pair) (changes []payload.Change) {
	for _, pair := range pairs {
		changes = append(append(changes, pair.First), pair.Others...)
	}
	return changes
}

// costOf counts an execution for each further sample and, unless a code proves a conflict, a control for each change.
func costOf(t *target, all []sampleChanges) (cost int) {
	for _, changes := range all {
		if changes.sample != t.sample {
			cost++
		}
		if t.contract.Conflict.Code == "" || t.contract.Assumes("conflict.code") {
			cost += len(changes.fields)
		}
	}
	if t.config.Quick {
		return min(cost, quickControls-1)
	}
	return cost
}

// assumes reports whether it is only assumed that a change matters, or that it does not.
func (t *target) assumes(change payload.Change) bool {
	omission := change.From == payload.Omitted && slices.Contains(t.policy.DistinctWhenOmitted, change.Field.Name)
	return change.Field.Name != "" && t.contract.Assumes("compare.fields."+change.Field.Name) ||
		omission && t.contract.Assumes("compare.distinctWhenOmitted")
}
