package generic

import (
	"maps"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
)

// A display shows stored things as one answer describes them.
type display struct {
	view     view
	template *template.Template
	// hidden are the members that only the kind's other answers have.
	hidden []string
	// extras are those that only this one has, such as "deleted": true.
	extras map[string]any
}

// newDisplay returns the display of a view. IsWhole says that it is one of whole things, and not of a part.
func (k *kind) newDisplay(v view, t *template.Template, isWhole bool) *display {
	d := &display{view: v, template: t, extras: map[string]any{}}
	if !isWhole || !k.isKept() {
		return d
	}
	names, others := v.Names(), slices.Clone(k.views)
	for _, p := range k.plans {
		if p.isCreator() {
			others = append(others, p.usual().thing)
		}
	}
	for _, other := range others {
		if other.Flat != nil && other.Schema != v.Schema && len(names) > 0 {
			d.hidden = slices.AppendSeq(d.hidden, maps.Keys(other.Flat.Properties))
		}
	}
	isOwn := func(name string) bool {
		declares := func(shape *openapi3.Schema) bool { return shape != nil && shape.Properties[name] != nil }
		return slices.Contains(names, name) || slices.ContainsFunc(schemas.Shapes(v.Schema), declares)
	}
	d.hidden = slices.DeleteFunc(d.hidden, isOwn)
	for name, value := range v.Object() {
		if k.members[schemas.Folded(name)] == "" && name != v.idName {
			d.extras[name] = value
		}
	}
	return d
}

// show returns a thing as the answer has it. A member that is not valid there is converted, or else left out.
func (d *display) show(s shelf, t thing) []byte {
	whole := schemas.ParsePart(t.body, nil)
	members := whole.Object()
	if members == nil {
		return t.body
	}
	s.relate(t, members)
	for _, name := range d.hidden {
		delete(members, name)
	}
	for name, value := range d.extras {
		if _, has := members[name]; !has {
			members[name] = value
		}
	}
	id := keyIn(t.body, s.kind.views[0].idName)
	if _, has := members[d.view.idName]; !has && d.view.idName != "" && id != "" {
		members[d.view.idName] = id
	}
	return d.write(members, whole.Layout, t.Key)
}

// write returns members as valid JSON. What it has to make up is the same for the same seed.
func (d *display) write(members map[string]any, layout *schemas.Layout, seed string) []byte {
	if d.view.Accepts(members) {
		return schemas.AppendJSON(nil, members, d.view.Schema, layout)
	}
	f := template.Filling{Seed: seed, Sparse: true}
	if id := members[d.view.idName]; id != nil && d.view.At(d.view.idName).Accepts(id) {
		f.ID = schemas.Text(id)
	}
	return d.template.Append(nil, members, &f)
}
