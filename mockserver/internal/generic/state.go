package generic

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
)

// A change is what an action does to one member of its thing.
type change struct {
	name  string
	value any
	// time is set if the member takes the time of the action in place of a value.
	time *schemas.Part
	// fillsIn is set if it only applies to a thing that has no value there.
	fillsIn bool
}

// findState returns the state that an action gives its thing: the one in its own example, or else the one that its
// verb names, as cancel names "cancelled".
func (r *Responder) findState() (changes []change) {
	if r.intent != updates || r.verb == "" && r.example == "" {
		return nil
	}
	whole := r.kind.views[0]
	for _, name := range whole.Names() {
		if c, ok := changeByVerb(r.verb, name, whole.At(name)); ok {
			changes = append(changes, c)
		}
	}
	if r.isAside && r.thing.idName != "" || r.declared.MediaTypes == nil {
		return changes
	}
	usual := whole
	if creator := r.kind.find((*Plan).isCreator); creator != nil && !creator.usual().thing.madeUp {
		usual = creator.usual().thing
	}
	for _, name := range r.thing.Names() {
		member, other := r.thing.At(name), usual.At(name)
		_, isTime := template.Time(member, time.Time{})
		switch {
		case member.Value == nil || name == r.thing.idName || !r.isOwn(member) || r.isAside && !template.NamesState(name):
		case template.NamesState(name) && (!r.isAside || whole.At(name).Flat != nil && whole.At(name).Flat.Enum != nil),
			member.Type() == openapi3.TypeBoolean && !usual.madeUp && !schemas.Equal(member.Value, other.Value):
			changes = append(changes, change{name: name, value: member.Value})
		case r.isAside || other.Value != nil && !usual.madeUp:
		case isTime && schemas.EndsIn(name, "at", "on", "time", "date"):
			changes = append(changes, change{name: name, time: &member, fillsIn: true})
		case !usual.madeUp || schemas.Mentions(name, "reason"):
			changes = append(changes, change{name: name, value: member.Value, fillsIn: true})
		}
	}
	return changes
}

// isOwn reports whether the document gives a member's value for this answer, and not for all that show the thing.
func (r *Responder) isOwn(member schemas.Part) bool {
	shown := r.thing
	isShared := slices.ContainsFunc(r.kind.plans, func(p *Plan) bool {
		other := p.usual().thing
		isSameSchema := other.Schema != nil && other.Schema == shown.Schema
		return p != r.plan && (p.isCreator() || p.readsItem()) && (schemas.Equal(other.Value, shown.Value) ||
			isSameSchema && (shown.madeUp || schemas.Equal(shown.Flat.Example, shown.Value)))
	})
	isStated := member.Flat != nil && (member.Flat.Example != nil || len(member.Flat.Enum) == 1)
	return !isShared && (!shown.madeUp || isStated)
}

// pastForms are those of the verbs that do not just take an ending.
var pastForms = map[string]string{
	"pay": "paid", "send": "sent", "hold": "held", "freeze": "frozen", "activate": "active",
}

// changeByVerb recognizes a state, a flag or a time that is named for a verb: "cancelled", is_paid, shipped_at.
func changeByVerb(verb, name string, member schemas.Part) (change, bool) {
	words := slices.DeleteFunc(schemas.Words(verb), among("mark as set to"))
	if len(words) == 0 {
		return change{}, false
	}
	stem := strings.TrimRight(words[0], "ey")
	isResult := func(word string) bool {
		ending, found := strings.CutPrefix(word, stem)
		isPast := found && len(ending) <= len("led") && strings.HasSuffix(ending, "ed")
		return isPast || word == words[0] || word == pastForms[words[0]]
	}
	own := slices.DeleteFunc(schemas.Words(name), among("is at on date time"))
	switch {
	case template.NamesState(name) && member.Flat != nil:
		i := slices.IndexFunc(member.Flat.Enum, func(state any) bool { return isResult(schemas.Folded(schemas.Text(state))) })
		if i >= 0 {
			return change{name: name, value: member.Flat.Enum[i]}, true
		}
	case len(own) != 1 || !isResult(own[0]):
	case member.Type() == openapi3.TypeBoolean:
		return change{name: name, value: true}, true
	case !schemas.IsCompound(member.Type()) && len(schemas.Words(name)) > 1:
		return change{name: name, time: &member}, true
	}
	return change{}, false
}

// withState returns a request's fields, with the action's changes where the request says nothing.
func (r *Responder) withState(x *run, fields, stored map[string]any) map[string]any {
	all := map[string]any{}
	for _, c := range r.state {
		switch {
		case c.fillsIn && stored[c.name] != nil:
		case c.time == nil:
			all[c.name] = c.value
		default:
			if now, ok := template.Time(*c.time, x.Now); ok {
				all[c.name] = now
			}
		}
	}
	maps.Copy(all, fields)
	return all
}
