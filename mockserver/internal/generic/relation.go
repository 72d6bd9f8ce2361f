package generic

import (
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/schemas"
)

// A relation is a member of a thing that shows other things: its children, or one that it refers to.
type relation struct {
	member string
	kind   *kind
	// route leads to the children. It is nil for a reference.
	route   *collection
	display *display
}

func (r relation) isReference() bool { return r.route == nil }

func (k *kind) findRelations() (relations []relation) {
	for _, name := range k.views[0].Names() {
		member := k.views[0].At(name)
		if !schemas.IsCompound(member.Type()) {
			continue
		}
		for _, c := range k.home.api.byNoun[nounOf(name)] {
			if r, ok := k.relationTo(c, name, member); ok {
				relations = append(relations, r)
				break
			}
		}
	}
	return relations
}

func (k *kind) relationTo(c *collection, name string, member schemas.Part) (relation, bool) {
	r := relation{member: name, kind: c.kind()}
	switch {
	case !r.kind.isKept():
		return r, false
	case slices.Contains(r.kind.owners(), ownership{k, name}):
		// Any route beneath the owner will do, so this one need not be in the document.
		r.route = &collection{shape: k.home.shape + "/{}/", parents: append(slices.Clip(k.home.parents), k.home.noun)}
		member = member.At(schemas.FirstItem)
	case len(r.kind.home.parents) > 0 || member.Type() != openapi3.TypeObject || !alike(member, r.kind.views[0].Part):
		return r, false
	}
	v := view{Part: member, idName: member.Find(r.kind.views[0].idName)}
	if v.Value == nil {
		v.Value = map[string]any{}
	}
	r.display = r.kind.newDisplay(v, r.kind.newTemplate(v, nil, r.kind.maker().ids), true)
	return r, true
}

// withOwn notes the references whose members a request has written itself, and so stay as they are.
func (k *kind) withOwn(t thing, fields map[string]any) thing {
	for _, r := range k.relations() {
		object, _ := fields[r.member].(map[string]any)
		isOwn := len(object) > 1 || len(object) == 1 && object[r.kind.keyName] == nil
		if r.isReference() && isOwn && !slices.Contains(t.Own, r.member) {
			t.Own = append(slices.Clip(t.Own), r.member)
		}
	}
	return t
}

// relate brings the things that a thing's members show up to date.
func (s shelf) relate(t thing, members map[string]any) {
	for _, r := range s.kind.relations() {
		switch {
		case s.isShallow || slices.Contains(t.Own, r.member):
		case r.isReference():
			inner := shelf{run: s.run, kind: r.kind, route: r.kind.home, isShallow: true}
			key := keyIn([]byte(gjson.GetBytes(t.body, gjson.Escape(r.member)).Raw), r.kind.keyName)
			if other, found := inner.find(key); key != "" && found && !other.Deleted {
				members[r.member] = objectIn(r.display.show(inner, other))
			}
		default:
			if children, changed := s.children(t, r); changed {
				members[r.member] = children
			}
		}
	}
}
