package generic

import (
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
)

// madeUpItems is the length of a list that has no example, and whose things nothing creates.
const madeUpItems = 3

// starting lists the things that are there before anything is stored: the user's data or else the document's
// examples, the caller's own user, and the things inside others.
func (s shelf) starting() []thing {
	things, isGiven := s.given()
	if !isGiven && !s.kind.isCreated() {
		for _, example := range s.kind.examples() {
			things = append(things, s.adopt(example))
		}
	}
	if s.kind.self != nil {
		things = append(things, s.selfThing())
	}
	return append(things, s.inside()...)
}

// findExamples returns the items of the kind's first list.
func (k *kind) findExamples() (things []thing) {
	lister := k.find(func(p *Plan) bool { return p.usual().isList })
	if lister == nil || !k.isKept() {
		return nil
	}
	m, taken := k.newMaker(lister.usual().thing, nil), map[string]bool{}
	for i, item := range lister.exampleItems() {
		t := thing{notes: notes{Key: strconv.Itoa(i + 1)}, body: item.JSON(), isExample: true}
		if item.Object() != nil {
			f := template.Filling{ID: keyIn(t.body, m.view.idName)}
			if m.hasID && (f.ID == "" || taken[f.ID]) {
				f.ID = m.ids.Next(k.home.shape, i)
				t.body = item.With([]string{m.view.idName}, m.ids.Value(f.ID)).JSON()
			}
			t.body, taken[f.ID] = m.complete(t.body, nil, &f), true
			if key := keyIn(t.body, k.keyName); key != "" && !taken["key "+key] {
				t.Key, taken["key "+key] = key, true
			}
		}
		things = append(things, t)
	}
	return things
}

// exampleItems returns those of a list's example. Without one it makes some up.
func (p *Plan) exampleItems() (items []schemas.Part) {
	a := p.usual()
	path, _ := a.array()
	array := a.body.At(path...)
	values, _ := array.Value.([]any)
	isMadeUp := a.thing.madeUp && a.thing.Schema != nil && a.thing.Flat.Example == nil && array.Flat.Example == nil
	if isMadeUp && len(values) <= 1 {
		for variant := range madeUpItems {
			item := p.inventItem(a.thing.Schema, variant)
			isSame := func(other schemas.Part) bool { return schemas.Equal(other.Value, item.Value) }
			if item.Value != nil && !slices.ContainsFunc(items, isSame) {
				items = append(items, item)
			}
		}
		return items
	}
	for i, value := range values {
		items = append(items, schemas.PartOf(value, a.thing.Schema, array.Layout.Of(strconv.Itoa(i))))
	}
	return items
}

// adopt returns an example as a thing of the shelf, with the parents that the path of its home names.
func (s shelf) adopt(example thing) thing {
	example.collection = s.name()
	for i, noun := range s.kind.home.parents {
		example.body = s.kind.withMember(example.body, s.kind.parentMember(noun), s.parents[i])
	}
	return example
}

// withMember returns a thing with a member set to what a parameter's text stands for, if that is valid there.
func (k *kind) withMember(body []byte, name, text string) []byte {
	member, thing := k.views[0].At(name), schemas.ParsePart(body, nil)
	if value := member.FromText(text); name != "" && thing.Object() != nil && member.Accepts(value) {
		return thing.With([]string{name}, value).JSON()
	}
	return body
}

// assume returns the reader's example under any key, where nothing says which things there are.
func (s shelf) assume(key string) (thing, bool) {
	k := s.kind
	if _, isGiven := s.given(); isGiven || k.isCreated() || k.isListedInFull(key) {
		return thing{}, false
	}
	f := template.Filling{}
	t := s.newThing(key, k.maker().make(s.identify(k.maker(), key, nil, &f), &f))
	t.Assumed = true
	for _, p := range t.Parents {
		t.body = k.withMember(t.body, k.parentMember(p.Noun), p.Key)
	}
	return s.adopt(t), true
}

// isListedInFull reports whether the document both lists the kind's things, and says that others are not found.
func (k *kind) isListedInFull(key string) bool {
	lister, reader := k.find((*Plan).isList), k.find((*Plan).readsItem)
	if lister == nil || reader == nil || lister.usual().thing.madeUp || len(k.examples()) == 0 {
		return false
	}
	variable := reader.operation.Parameters.GetByInAndName(openapi3.ParameterInPath, reader.address.variable)
	isExample := key == schemas.Text(variable.Example) || key == keyIn(reader.usual().thing.JSON(), k.keyName)
	return !isExample && reader.operation.OpenAPI.Responses.Value(strconv.Itoa(http.StatusNotFound)) != nil
}

// identify gives a thing the key that a path has for it: as its id, or as one of its fields, which it returns.
func (s shelf) identify(m *maker, key string, fields map[string]any, f *template.Filling) map[string]any {
	if name := s.kind.keyName; name != "" && s.kind.isKept() && name != s.kind.views[0].idName {
		f.ID = m.ids.Next(key, 0)
		named := map[string]any{name: key}
		maps.Copy(named, fields)
		return named
	}
	if f.ID = key; !m.fits(key) {
		f.ID = m.ids.Next(key, 0)
	}
	return fields
}
