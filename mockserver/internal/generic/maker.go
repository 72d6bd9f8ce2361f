package generic

import (
	"maps"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
)

// A maker writes a thing as one view shows it, and as it is stored: with the members of all its views.
type maker struct {
	view view
	own  *template.Template
	// others are for the views that have more.
	others []*template.Template
	ids    template.IDs
	// hasID says that the view has a place for such an id.
	hasID bool
}

// newMaker returns a maker for a view of the kind's things, whose fields request describes.
func (k *kind) newMaker(v view, request *openapi3.Schema) *maker {
	m := &maker{view: v}
	if m.ids, m.hasID = k.newIDs(v); v.idName == "" || !m.hasID {
		if m.hasID = false; k.isKept() {
			m.ids, _ = k.newIDs(k.views[0])
		}
	}
	m.own = k.newTemplate(v, request, m.ids)
	for _, other := range k.views {
		if other.Schema != v.Schema || v.Schema == nil && !schemas.Equal(other.Value, v.Value) {
			m.others = append(m.others, k.newTemplate(other, request, m.ids))
		}
	}
	return m
}

func (k *kind) newTemplate(v view, request *openapi3.Schema, ids template.IDs) *template.Template {
	if v.madeUp && k.isKept() && k.isCreated() {
		v.Part = withoutChildren(v.Part)
	}
	options := template.Options{
		Noun: k.home.noun, Request: request, KeyName: k.keyName, ExampleID: v.Object()[v.idName], MadeUp: v.madeUp,
		IDs: ids.As(v.At(v.idName)),
	}
	if v.idName != "" && v.At(v.idName).Accepts(options.IDs.Value(ids.Next("trial", 0))) {
		if options.IDName = v.idName; v.Find(v.idName) == "" {
			v.Part = v.With([]string{v.idName}, options.IDs.Value(ids.Next("", 0))) // nothing is known of the thing
		}
	}
	return template.New(v.Part, options)
}

// withoutChildren empties a made-up thing's lists of other things, since a new one has only those that it is given.
func withoutChildren(thing schemas.Part) schemas.Part {
	for name := range thing.Object() {
		for _, path := range [][]string{{name}, {name, "data"}} {
			list := thing.At(path...)
			hasIDs := holdsObjects(list) && list.At(schemas.FirstItem).Find(template.IDNames...) != ""
			if hasIDs && list.Value != nil && list.Accepts([]any{}) {
				thing = thing.With(path, []any{})
			}
		}
	}
	return thing
}

// newMaker returns the maker of the responder's own answer.
func (r *Responder) newMaker(shown view) *maker {
	k := r.kind
	if r.isAside || r.member != "" {
		k = newKind(r.plan.collection, nil, nil, nil) // it is about something else, which is not kept
	}
	return k.newMaker(shown, r.request.schema)
}

// newEditor returns the maker of the things that the responder stores.
func (r *Responder) newEditor() *maker {
	if r.intent == creates && r.maker != nil {
		return r.maker
	}
	m := r.kind.newMaker(r.kind.views[0], r.request.schema)
	if r.maker != nil && !r.isAside && r.member == "" {
		m.others = append(m.others, r.maker.own)
	}
	return m
}

// complete returns a thing that the maker's own template has written, with the members that only other views have.
func (m *maker) complete(shown []byte, fields map[string]any, f *template.Filling) []byte {
	if len(m.others) == 0 {
		return shown
	}
	facts, layout := objectIn(shown), (*schemas.Layout)(nil)
	for _, other := range m.others {
		given, _ := merged(fields, facts).(map[string]any)
		text := other.Append(nil, given, f)
		if facts, _ = merged(objectIn(text), facts).(map[string]any); layout == nil {
			layout = schemas.LayoutOf(text)
		}
	}
	return schemas.AppendJSON(nil, facts, nil, layout)
}

// make returns a thing as it is stored.
func (m *maker) make(fields map[string]any, f *template.Filling) []byte {
	return m.complete(m.own.Append(nil, fields, f), fields, f)
}

// update sets fields of a stored thing, each as the first view that has a place for it would show it.
func (m *maker) update(members, fields map[string]any, merges bool, f *template.Filling) {
	left := maps.Clone(fields)
	for _, t := range slices.Concat([]*template.Template{m.own}, m.others) {
		t.Update(members, left, merges, f)
	}
}

// fits reports whether a thing could have an id that someone else has chosen.
func (m *maker) fits(id string) bool {
	return m.view.idName == "" || m.view.At(m.view.idName).Accepts(m.ids.Value(id))
}

// merged returns a value with what only another one has inside it.
func merged(under, over any) any {
	switch over := over.(type) {
	case map[string]any:
		under, _ := under.(map[string]any)
		all := map[string]any{}
		maps.Copy(all, under)
		for name, value := range over {
			all[name] = merged(under[name], value)
		}
		return all
	case []any:
		if under, _ := under.([]any); len(under) == len(over) {
			all := make([]any, len(over))
			for i := range over {
				all[i] = merged(under[i], over[i])
			}
			return all
		}
	}
	return over
}

func objectIn(text []byte) map[string]any {
	value, _ := schemas.ParseJSON(text)
	object, _ := value.(map[string]any)
	return object
}
