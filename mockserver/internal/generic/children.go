package generic

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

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

func (s shelf) shelfOfChildren(t thing, r relation) shelf {
	parents := append(slices.Clip(s.parents[:len(s.kind.home.parents)]), t.Key)
	return shelf{run: s.run, kind: r.kind, route: r.route, parents: parents, isShallow: true}
}

// children returns a thing's children as they are now, and whether any was written by a route of its own.
func (s shelf) children(t thing, r relation) (shown []any, changed bool) {
	inner := s.shelfOfChildren(t, r)
	all, index := inner.childrenIn(t, ownership{s.kind, r.member}), inner.index()
	isOwn := map[string]bool{}
	for i, child := range all {
		if stored, has := index.byKey[child.Key]; has {
			all[i], changed = stored, true
		}
		isOwn[child.Key] = true
	}
	for _, child := range index.byParent[t.Key] {
		if !isOwn[child.Key] {
			all, changed = append(all, child), true
		}
	}
	shown = []any{}
	for _, child := range all {
		if changed && !child.Deleted {
			shown = append(shown, objectIn(r.display.show(inner, child)))
		}
	}
	return shown, changed
}

// An index has the stored things of a shelf, so that a list need not search them for each of its own.
type index struct {
	byKey map[string]thing
	// byParent is by the key of the route's nearest parent, and lacks those that were deleted.
	byParent map[string][]thing
}

func (s shelf) index() index {
	last := len(s.parents) - 1
	noun := s.route.parents[last]
	if known, ok := s.indexes[[2]string{s.name(), noun}]; ok {
		return known
	}
	made := index{map[string]thing{}, map[string][]thing{}}
	for _, t := range s.stored() {
		made.byKey[t.Key] = t
		keys := []string{s.parents[last]}
		if len(s.scope()) > 0 {
			keys = s.kind.parentKeys(t, noun)
		}
		for _, key := range keys {
			if !t.Deleted {
				made.byParent[key] = append(made.byParent[key], t)
			}
		}
	}
	if s.indexes == nil {
		s.indexes = map[[2]string]index{}
	}
	s.indexes[[2]string{s.name(), noun}] = made
	return made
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
