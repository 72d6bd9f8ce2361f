package target

import (
	"cmp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

// maxFields bounds how many fields of a sample are changed in turn. The seed picks them from a larger one.
const maxFields = 64

// A ChangeSet is a request to execute, and the changes to try under its key.
type ChangeSet struct {
	// First holds the request, and says how it differs from the user's, if it does.
	First payload.Change
	// Cases holds the alternatives of each change. A later one is tried if the target finds the earlier invalid.
	Cases [][]payload.Change
}

// EachAlone returns a set for each pair, in which no change has an alternative.
func EachAlone(pairs ...payload.Pair) (sets []ChangeSet) {
	for _, pair := range pairs {
		if len(pair.Others) > 0 {
			sets = append(sets, ChangeSet{pair.First, slices.Collect(slices.Chunk(pair.Others, 1))})
		}
	}
	return sets
}

// InFirstSample returns what a search finds in the first sample in which it finds anything.
func InFirstSample[T any](t *Target, find func(*payload.Request) []T) []T {
	for _, sample := range t.Samples {
		if found := find(sample); len(found) > 0 {
			return found
		}
	}
	return nil
}

// FieldChanges returns the changes of each field, but for times and nonces.
func (t *Target) FieldChanges() []ChangeSet {
	return Remember(t, "field changes", func() []ChangeSet {
		return t.comparedChanges(func(field payload.Field) bool { return !field.Volatile() })
	})
}

// LongValues returns the sample with texts of several lengths, the longest first.
func (t *Target) LongValues() []payload.Pair {
	return Remember(t, "long values", func() []payload.Pair { return InFirstSample(t, t.Policy.Long) })
}

// VolatileChanges returns the changes of times and nonces.
func (t *Target) VolatileChanges() []ChangeSet { return t.comparedChanges(payload.Field.Volatile) }

// comparedChanges returns the changes of the compared fields that pass a filter. A field that several samples
// have is changed in the first, and a value from --other-data comes before any that is made up.
func (t *Target) comparedChanges(wanted func(payload.Field) bool) (sets []ChangeSet) {
	seen, samples := map[string]bool{}, t.Samples
	if t.Config.Quick {
		samples = samples[:1]
	}
	for _, sample := range samples {
		var cases [][]payload.Change
		add := func(alternatives ...payload.Change) {
			if len(alternatives) > 0 && wanted(alternatives[0].Field) && !seen[alternatives[0].Subject] {
				seen[alternatives[0].Subject], cases = true, append(cases, alternatives)
			}
		}
		if sample == t.Sample && t.OtherData != nil {
			for _, change := range t.Policy.Differences(sample, t.OtherData) {
				add(change)
			}
		}
		for _, field := range t.pick(history.Where(t.Policy.Compared(sample), wanted)) {
			add(t.Policy.Changes(sample, field)...)
		}
		if len(cases) > 0 {
			sets = append(sets, ChangeSet{payload.Change{Request: sample}, cases})
		}
	}
	return sets
}

// pick returns the fields that may be changed, or as many of them as are tried.
func (t *Target) pick(fields []payload.Field) (picked []payload.Field) {
	if len(fields) > maxFields {
		// The last stays last, since a hash of the start misses that.
		t.Random().Shuffle(len(fields)-1, func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	}
	for _, field := range slices.Backward(fields) {
		if len(picked) < maxFields && t.Policy.MayChange(field) {
			picked = append(picked, field)
		}
	}
	slices.Reverse(picked)
	return picked
}

// fewChanges is how many are tried before the suite concludes that a target refuses none.
const fewChanges = 3

// HarmlessChanges returns a few requests that differ from the main sample, and that a target may execute. The
// surest to be valid and to matter come first.
func (t *Target) HarmlessChanges() (cases [][]payload.Change) {
	for _, alternatives := range t.mainChanges() {
		harmless := history.Where(alternatives, func(c payload.Change) bool { return !c.Request.UsedKeyOnly() })
		if len(harmless) > 0 && len(cases) < fewChanges {
			cases = append(cases, harmless)
		}
	}
	whole := payload.Change{Subject: "the request", From: "the sample", To: "--other-data", Request: t.OtherData}
	if i := slices.IndexFunc(t.Samples[1:], t.plainlyDiffers); i >= 0 && t.OtherData == nil {
		whole.To, whole.Request = "another example", t.Samples[1+i]
	}
	if whole.Given = true; whole.Request != nil {
		cases = append(cases, []payload.Change{whole})
	}
	return cases
}

// plainlyDiffers reports whether no normalization could make an example equal to the main sample.
func (t *Target) plainlyDiffers(example *payload.Request) bool {
	return slices.ContainsFunc(t.Policy.Differences(t.Sample, example), func(c payload.Change) bool {
		isNormalized := t.Policy.Aliases[c.Field.Name] != nil || slices.Contains(t.Policy.URLs, c.Field.Name)
		return c.From != payload.Omitted && c.To != payload.Omitted && !isNormalized && !c.Field.Volatile()
	})
}

// RiskyChanges returns the mildest few of the main sample's changes that may be sent only under a used key.
func (t *Target) RiskyChanges() [][]payload.Change {
	cases := history.Where(t.mainChanges(), func(c []payload.Change) bool { return c[0].Request.UsedKeyOnly() })
	return cases[:min(len(cases), fewChanges)]
}

func (t *Target) mainChanges() [][]payload.Change {
	sets := t.FieldChanges()
	if len(sets) == 0 || sets[0].First.Request != t.Sample {
		return nil
	}
	// A switch or an enum is valid, and may change much. A changed word most likely names nothing.
	drawbacks := func(c payload.Change) []bool {
		field := c.Field
		isValidWord := field.Kind == payload.Bool || len(field.Choices()) > 0
		return []bool{t.Assumes(c), field.Absent, field.Part != payload.Body, isValidWord, field.Kind != payload.Number}
	}
	return slices.SortedStableFunc(slices.Values(sets[0].Cases), func(a, b []payload.Change) int {
		return slices.CompareFunc(drawbacks(a[0]), drawbacks(b[0]), compareBools)
	})
}

func compareBools(a, b bool) int {
	rank := map[bool]int{true: 1}
	return cmp.Compare(rank[a], rank[b])
}

// HarmlessChange returns one request that differs from the main sample, and that a target may execute.
func (t *Target) HarmlessChange() payload.Change {
	return append(slices.Concat(t.HarmlessChanges()...), t.Sample.Unknown()...)[0]
}

// ComparedFields lists the fields of the main sample that a target should compare.
func (t *Target) ComparedFields() (labels []string) {
	for _, field := range slices.Concat(t.Policy.Compared(t.Sample), t.Policy.PerKey(t.Sample)) {
		isCredential := field.Part == payload.Query && redact.SecretName(field.Name)
		if field.Part != payload.Path && !isCredential {
			labels = append(labels, field.Label())
		}
	}
	return labels
}

// Assumes reports whether it is only assumed that a change matters, or that it does not.
func (t *Target) Assumes(change payload.Change) bool {
	omission := change.From == payload.Omitted && slices.Contains(t.Policy.DistinctWhenOmitted, change.Field.Name)
	return change.Field.Name != "" && t.Contract.Assumes("compare.fields."+change.Field.Name) ||
		omission && t.Contract.Assumes("compare.distinctWhenOmitted")
}

// Shown returns the values of a change for people to read. The new value of a secret is close to the old one, and
// so is hidden too.
func (t *Target) Shown(change payload.Change) (from, to string) {
	show := func(value string) string {
		const length = 60
		return t.Line(t.redactor.Body([]byte(payload.Shown(value)), int64(len(value)), length))
	}
	if from = show(change.From); redact.SecretField(change.Subject) || strings.Contains(from, redact.Mask) {
		return redact.Mask, redact.Mask
	}
	return from, show(change.To)
}

// IsLikeSample reports whether a request is the main sample, but for changes that are harmless in any API.
func (t *Target) IsLikeSample(request *payload.Request) bool {
	matters := func(c payload.Change) bool { return !c.Field.NamesNothing() }
	if request == t.Sample || request.UsedKeyOnly() {
		return request == t.Sample
	}
	differences := payload.Policy{}.Differences(t.Sample, request)
	return len(differences) < payload.MaxDifferences && !slices.ContainsFunc(differences, matters)
}
