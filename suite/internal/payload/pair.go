package payload

import (
	"maps"
	"slices"
)

// A Pair is a request to execute, and others to send under its key.
type Pair struct {
	First  Change
	Others []Change
}

// named returns the field with a dotted name, whether the request has it or only its schema.
func (p Policy) named(r *Request, name string) (Field, bool) {
	for _, field := range slices.Concat(r.Fields(), r.AbsentFields()) {
		if field.Name == name && !field.Among(p.Keep) {
			return field, true
		}
	}
	return Field{}, false
}

func (r *Request) pair(field Field, first string, others ...string) Pair {
	pair := Pair{First: r.change(field, first)}
	for _, value := range others {
		other := r.change(field, value)
		other.From = first
		pair.Others = append(pair.Others, other)
	}
	return pair
}

// Aliased pairs each alias with the value that it stands for.
func (p Policy) Aliased(r *Request) (pairs []Pair) {
	for _, name := range slices.Sorted(maps.Keys(p.Aliases)) {
		field, found := p.named(r, name)
		for _, alias := range slices.Sorted(maps.Keys(p.Aliases[name])) {
			if found {
				pairs = append(pairs, r.pair(field, p.Aliases[name][alias], alias))
			}
		}
	}
	return pairs
}

// URLSpellings pairs a URL with its other spellings, in each field that is normalized as one.
func (p Policy) URLSpellings(r *Request) (pairs []Pair) {
	for _, name := range p.URLs {
		if field, found := p.named(r, name); found {
			spellings := []string{"https://example.org", "HTTPS://EXAMPLE.ORG/", "https://example.org:443/"}
			pairs = append(pairs, r.pair(field, "https://example.org/", spellings...))
		}
	}
	return pairs
}

// Switches pairs a request that omits a boolean with those that state each of its values.
func (p Policy) Switches(r *Request) (pairs []Pair) {
	for _, field := range slices.Concat(r.fieldsOf(Body), r.AbsentFields()) {
		// To leave out a switch that is not at its default changes the request, which the contract must allow.
		isNamed := field.HasDefault() && (slices.Contains(p.Fields, field.Name) || p.Varies(field))
		canOmit := (field.isAtDefault() || isNamed) && !field.Among(p.DistinctWhenOmitted)
		if field.Kind == Bool && canOmit && len(p.Changes(r, field)) > 0 && p.compares(field) {
			pairs = append(pairs, r.omittedAgainst(field, "false", "true"))
		}
	}
	return pairs
}

func (r *Request) omittedAgainst(field Field, values ...string) Pair {
	pair := r.pair(field, Omitted, values...)
	if pair.First.Request = r; !field.Absent {
		pair.First.Request = r.Without(field)
	}
	for i, other := range pair.Others {
		pair.Others[i] = other.forUsedKeyOnly()
	}
	return pair
}

// NearMisses pairs requests that a careless normalization takes for one: an omitted field against each
// of its values where the contract keeps them apart, texts that differ in a space or a capital, and
// URLs whose paths differ in case.
func (p Policy) NearMisses(r *Request) (pairs []Pair) {
	for _, name := range p.DistinctWhenOmitted {
		if field, found := p.named(r, name); found {
			pairs = append(pairs, r.omittedAgainst(field, anyValues(field)...))
		}
	}
	for _, field := range p.Compared(r) {
		if field.Kind == Text && p.roomIn(field) > 0 && field.admits("two words") {
			pair := r.pair(field, "two words", "twowords", "Two words")
			pair.Others[0].Slight, pair.Others[1].Slight = true, true
			pairs = append(pairs, pair)
			break
		}
	}
	for _, field := range p.Compared(r) {
		if webValue.MatchString(field.Value) && (p.Varies(field) || slices.Contains(p.URLs, field.Name)) {
			return append(pairs, r.pair(field, "https://example.org/page", "https://example.org/PAGE"))
		}
	}
	return pairs
}
