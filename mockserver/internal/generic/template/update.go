package template

import (
	"maps"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// Update sets the given members of a stored object, and removes from given those for which it has a place. Objects
// inside are merged if merges is set, and replaced if not. A null that is not valid removes its member.
func (t *Template) Update(stored, given map[string]any, merges bool, f *Filling) {
	current := schemas.Closest(t.example.Schema, stored, t.example.Flat)
	form := t.formOf(schemas.Closest(t.example.Schema, withTags(given, stored, current), current))
	if form.example.Flat != current {
		form.takeOver(stored, t.formOf(current))
	}
	for _, name := range form.others(given) {
		stored[name] = given[name]
		delete(given, name)
	}
	for _, m := range form.members {
		value, isGiven := m.givenIn(given)
		switch {
		case m.role == holdsThingID:
		case m.role == holdsUpdate && !f.Now.IsZero() && (!isGiven || schemas.Equal(value, stored[m.name])):
			stored[m.name], _ = schemas.ParseJSON(m.stamp(nil, f.Now))
		case !isGiven || !m.update(stored, value, merges, f):
			continue
		}
		delete(given, m.name)
	}
	for name, value := range given {
		if value == nil && form.isOpen && form.byName[name] == nil {
			delete(stored, name)
		}
	}
}

// withTags adds to an update the members that say which alternative a stored object is, unless it gives others.
func withTags(given, stored map[string]any, flat *openapi3.Schema) map[string]any {
	all, tags := map[string]any{}, schemas.Tags(flat)
	for name, value := range stored {
		if member := schemas.FlatMember(flat, stored, name); tags[name] != nil || member != nil && len(member.Enum) == 1 {
			all[name] = value
		}
	}
	maps.Copy(all, given)
	return all
}

// takeOver removes from an object what only its former alternative has.
func (o *form) takeOver(stored map[string]any, former *form) {
	maps.DeleteFunc(stored, func(name string, _ any) bool { return former.byName[name] != nil && o.byName[name] == nil })
	for name := range schemas.Tags(o.example.Flat) {
		stored[name] = o.example.Object()[name]
	}
}

// update reports whether the member can take the value.
func (m *member) update(holder map[string]any, value any, merges bool, f *Filling) bool {
	old, wasObject := holder[m.name].(map[string]any)
	given, isObject := value.(map[string]any)
	if merges && wasObject && isObject {
		m.Update(old, maps.Clone(given), merges, f)
		return true
	}
	text, fits := m.appendGiven(nil, value, f)
	switch {
	case fits:
		holder[m.name], _ = schemas.ParseJSON(text)
	case value == nil && !m.isRequired:
		delete(holder, m.name)
	default:
		return false
	}
	return true
}
