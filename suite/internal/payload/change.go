package payload

import "slices"

// A Change is a request that differs from its sample in one way.
type Change struct {
	// Subject names what differs, and Field is that, where it is one field.
	Subject  string
	Field    Field
	From, To string
	Request  *Request
	// Slight is set for a difference that a server may fairly overlook.
	Slight bool
	// Given is set if the user gave the new value, which is therefore valid.
	Given bool
}

// Omitted stands for the value of a field that is left out.
const Omitted = "(omitted)"

func (r *Request) change(field Field, value string) Change {
	return r.retyped(field, field.Kind, value)
}

func (r *Request) retyped(field Field, kind Kind, value string) Change {
	from := field.Value
	if field.Absent {
		from = Omitted
	}
	return Change{Subject: field.Label(), Field: field, From: from, To: value, Request: r.setKind(field, kind, value)}
}

func (r *Request) omission(field Field) Change {
	return Change{Subject: field.Label(), Field: field, From: field.Value, To: Omitted, Request: r.Without(field)}
}

// UsedKeyOnly reports whether the request may be sent only under a key that has executed already, where a
// correct target refuses it. Any other request is harmless when it executes.
func (r *Request) UsedKeyOnly() bool { return r.usedKeyOnly }

func (c Change) forUsedKeyOnly() Change {
	restricted := *c.Request
	restricted.usedKeyOnly, c.Request = true, &restricted
	return c
}

// Changes returns the permitted ways to change one field, the most cautious first. Later ones are for a target
// that finds the earlier ones invalid.
func (p Policy) Changes(r *Request, field Field) (changes []Change) {
	const mostTried = 3
	tried := []string{p.meaning(field, field.Value)}
	harmless, risky := p.permitted(field)
	for i, value := range slices.Concat(harmless, risky) {
		meaning := p.meaning(field, value)
		if len(changes) == mostTried || slices.Contains(tried, meaning) || !field.admits(value) {
			continue
		}
		change := r.change(field, value)
		if i >= len(harmless) {
			change = change.forUsedKeyOnly()
		}
		changes, tried = append(changes, change), append(tried, meaning)
	}
	return changes
}

func (p Policy) meaning(field Field, value string) string {
	if meant, isAlias := p.Aliases[field.Name][value]; isAlias {
		return meant
	}
	return value
}

// MaxDifferences is how many are returned of two requests that have more.
const MaxDifferences = 256

// Differences returns, for each field in which another of the user's requests differs from r, r with that one
// value of the other's. The user never asked for such a mixture, so it is only for a used key.
func (p Policy) Differences(r, other *Request) (changes []Change) {
	add := func(field Field, change func() Change) {
		if len(changes) < MaxDifferences && !p.protects(field) && p.compares(field) {
			changes = append(changes, change().forUsedKeyOnly())
			changes[len(changes)-1].Given = true
		}
	}
	// A form may have several fields of one name.
	theirs, all := map[string][]Field{}, other.fieldsOf(Body)
	for _, field := range all {
		theirs[field.Label()] = append(theirs[field.Label()], field)
	}
	for _, field := range r.fieldsOf(Body) {
		namesakes := theirs[field.Label()]
		if len(namesakes) == 0 {
			add(field, func() Change { return r.omission(field) })
			continue
		}
		if theirs[field.Label()] = namesakes[1:]; namesakes[0].Value != field.Value {
			add(field, func() Change { return r.retyped(field, namesakes[0].Kind, namesakes[0].Value) })
		}
	}
	for _, added := range all {
		isNew := len(theirs[added.Label()]) > 0 && r.Has(Body)
		if added.Absent = true; isNew && added.Kind < File && !slices.ContainsFunc(added.path, isIndex) {
			theirs[added.Label()] = nil
			add(added, func() Change { return r.change(added, added.Value) })
		}
	}
	return changes
}
