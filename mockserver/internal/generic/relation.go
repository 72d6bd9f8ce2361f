package generic

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/store"
)

// An ownership says that things have others in one of their members, as an order has its items. Those are then things
// in their own right, which their own routes read and change.
type ownership struct {
	// kind is the owner's.
	kind   *kind
	member string
}

// A relation is a member of a thing that shows other things: its children, or one that it refers to.
type relation struct {
	member string
	kind   *kind
	// route leads to the children. It is nil for a reference.
	route   *collection
	display *display
}

func (r relation) isReference() bool { return r.route == nil }

// findOwners looks among the parents that the kind's paths and members name.
func (k *kind) findOwners() (owners []ownership) {
	if !k.isKept() || k.home.noun == "" {
		return nil
	}
	var candidates []*collection
	for _, p := range k.plans {
		candidates = append(candidates, p.collection.parent)
	}
	for _, name := range k.views[0].Names() {
		if noun, found := strings.CutSuffix(schemas.Folded(name), "id"); found && noun != "" {
			candidates = append(candidates, k.home.api.byNoun[nounOf(noun)]...)
		}
	}
	for _, c := range candidates {
		if c == nil || c.kind() == k || !c.kind().isKept() {
			continue
		}
		outer := c.kind()
		// The owner's parents must be known from the path of a child, and with them the owner's own key.
		extra := len(k.home.parents) - len(outer.home.parents)
		isReached := extra == 0 && (len(k.home.parents) == 0 || k.home.parent == outer.home.parent) ||
			extra == 1 && k.home.parent == outer.home
		whole := outer.views[0]
		for _, name := range whole.Names() {
			o := ownership{outer, name}
			if isReached && nounOf(name) == k.home.noun && holdsObjects(whole.At(name)) && !slices.Contains(owners, o) &&
				alike(whole.At(name, schemas.FirstItem), k.views[0].Part) {
				owners = append(owners, o)
			}
		}
	}
	return owners
}

// inside lists the things of the shelf that stand in their owners.
func (s shelf) inside() (things []thing) {
	for _, o := range s.kind.owners() {
		if s.isShallow {
			break
		}
		count := len(o.kind.home.parents)
		outer := shelf{run: s.run, kind: o.kind, route: o.kind.home, parents: s.parents[:count], isShallow: true}
		var owners []thing
		if last := len(s.parents) - 1; last >= count && s.route.parents[last] == o.kind.home.noun {
			one, _ := outer.find(s.parents[last])
			owners = []thing{one}
		} else {
			owners = outer.all()
		}
		for _, owner := range owners {
			things = append(things, s.childrenIn(owner, o)...)
		}
	}
	return things
}

func (s shelf) childrenIn(owner thing, o ownership) (children []thing) {
	for i, item := range gjson.GetBytes(owner.body, gjson.Escape(o.member)).Array() {
		child := thing{body: []byte(item.Raw), collection: s.name()}
		child.Key = cmp.Or(keyIn(child.body, s.kind.keyName), owner.Key+"-"+strconv.Itoa(i+1))
		if len(s.kind.home.parents) == len(o.kind.home.parents) {
			child.Parents = []parent{{o.kind.home.noun, owner.Key}}
		}
		if name := s.kind.parentMember(o.kind.home.noun); name != "" && keyIn(child.body, name) == "" {
			child.body = s.kind.withMember(child.body, name, owner.Key)
		}
		if item.IsObject() {
			children = append(children, child)
		}
	}
	return children
}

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
		if object, _ := fields[r.member].(map[string]any); r.isReference() && len(object) > 1 {
			t.Own = append(slices.DeleteFunc(slices.Clone(t.Own), func(own string) bool { return own == r.member }), r.member)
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

func (s shelf) shelfOfChildren(t thing, r relation) shelf {
	parents := append(slices.Clip(s.parents[:len(s.kind.home.parents)]), t.Key)
	return shelf{run: s.run, kind: r.kind, route: r.route, parents: parents, isShallow: true}
}

// children returns a thing's children as they are now, and whether any was written by a route of its own.
func (s shelf) children(t thing, r relation) (shown []any, changed bool) {
	inner := s.shelfOfChildren(t, r)
	own := inner.childrenIn(t, ownership{s.kind, r.member})
	shown = []any{}
	for i, child := range overlay(own, inner.stored()) {
		if i >= len(own) && (child.Deleted || !inner.holds(child)) {
			continue
		}
		if changed = changed || child.isStored; !child.Deleted {
			shown = append(shown, objectIn(r.display.show(inner, child)))
		}
	}
	return shown, changed
}

// forgetChildren removes what was stored of the children whose member a request replaces.
func (s shelf) forgetChildren(t thing, fields map[string]any) {
	for _, r := range s.kind.relations() {
		if _, isGiven := fields[r.member]; !isGiven || r.isReference() {
			continue
		}
		inner := s.shelfOfChildren(t, r)
		s.listed[inner.name()] = slices.DeleteFunc(slices.Clone(inner.stored()), func(child thing) bool {
			isOwn := !child.Deleted && inner.holds(child)
			if isOwn {
				s.changes = append(s.changes, store.Object{Collection: child.collection, ID: child.Key})
			}
			return isOwn
		})
	}
}
