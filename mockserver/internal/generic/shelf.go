package generic

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"github.com/idemspec/idemspec/mockserver/store"
)

// A shelf is the things of one kind as one request reaches them: what is stored, over what was there at the start.
type shelf struct {
	*run
	kind  *kind
	route *collection
	// parents are the values of the route's variables.
	parents []string
	// isShallow leaves out the things that stand inside others.
	isShallow bool
}

func (s shelf) name() string { return s.kind.home.name(s.parents) }

// names lists the collections of the store that hold its things. The first release kept each under the route by
// which it was created.
func (s shelf) names() []string {
	if s.route == s.kind.home || !s.route.has((*Plan).isCreator) {
		return []string{s.name()}
	}
	return []string{s.route.name(s.parents), s.name()}
}

// scope lists the parents that the route names beyond those of the kind's home.
func (s shelf) scope() (scope []parent) {
	for i := len(s.kind.home.parents); i < len(s.parents); i++ {
		scope = append(scope, parent{s.route.parents[i], s.parents[i]})
	}
	return scope
}

// holds reports whether the route leads to a thing of its kind.
func (s shelf) holds(t thing) bool {
	last := len(s.parents) - 1
	if last < len(s.kind.home.parents) || t.collection != s.name() {
		return true
	}
	noun := s.route.parents[last]
	return slices.Contains(s.kind.parentKeys(t, noun), s.parents[last]) || t.isExample && s.kind.parentMember(noun) == ""
}

// parentKeys lists the things of one noun beneath which a thing is reached.
func (k *kind) parentKeys(t thing, noun string) (keys []string) {
	if key := keyIn(t.body, k.parentMember(noun)); key != "" {
		keys = append(keys, key)
	}
	for _, p := range t.Parents {
		if p.Noun == noun && !slices.Contains(keys, p.Key) {
			keys = append(keys, p.Key)
		}
	}
	return keys
}

// find returns the thing that paths know by a key. It may be deleted, or lie beneath another parent.
func (s shelf) find(key string) (thing, bool) {
	stored, isStored := s.load(key)
	if isStored && (stored.Deleted || s.holds(stored)) {
		return stored, true
	}
	for _, t := range s.starting() {
		switch {
		case t.Key == key && isStored:
			return stored.withParents(t.Parents...), true
		case t.Key == key:
			return t, true
		}
	}
	if isStored {
		return stored, true
	}
	return s.assume(key)
}

func (s shelf) load(key string) (thing, bool) {
	for _, name := range slices.Backward(s.names()) {
		stored, err := s.Store.Object(s.ctx, s.Account, name, key)
		if err == nil {
			t := decodeThing(stored, name, "")
			t.Key = key
			return t, true
		}
		if !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrRunning) {
			s.err = cmp.Or(s.err, err)
		}
	}
	return thing{}, false
}

// all lists the things that the route leads to, oldest first. Those that were deleted are among them.
func (s shelf) all() []thing {
	return slices.DeleteFunc(overlay(s.starting(), s.stored()), func(t thing) bool { return !t.Deleted && !s.holds(t) })
}

// stored lists what the store has of the kind, beneath any parent.
func (s shelf) stored() (things []thing) {
	for _, name := range s.names() {
		if _, isKnown := s.listed[name]; !isKnown {
			bodies, err := s.Store.Objects(s.ctx, s.Account, name)
			if s.err = cmp.Or(s.err, err); s.listed == nil {
				s.listed = map[string][]thing{}
			}
			decoded := make([]thing, len(bodies))
			for i, body := range bodies {
				decoded[i] = decodeThing(body, name, s.kind.keyName)
			}
			s.listed[name] = decoded
		}
		if things == nil {
			things = slices.Clip(s.listed[name])
		} else {
			things = append(things, s.listed[name]...)
		}
	}
	return things
}

// save has a thing committed with the execution.
func (s shelf) save(t thing) {
	s.changes = append(s.changes, store.Object{Collection: t.collection, ID: t.Key, Body: t.encode(s.kind.keyName)})
}

// newThing returns a thing that is created by the shelf's route.
func (s shelf) newThing(key string, body []byte) thing {
	return thing{notes: notes{Key: key, Parents: s.scope()}, body: body, collection: s.name()}
}

// isUnderDeleted reports whether the route leads through a thing that was deleted.
func (s shelf) isUnderDeleted() bool {
	if len(s.parents) == 0 {
		return false
	}
	for above := s.route.parent; above != nil; above = above.parent {
		if !above.kind().isKept() || !above.kind().has((*Plan).isDeleter) {
			continue
		}
		count := len(above.parents)
		outer := shelf{run: s.run, kind: above.kind(), route: above, parents: s.parents[:count]}
		if t, _ := outer.load(s.parents[count]); t.Deleted {
			return true
		}
	}
	return false
}

func (p *Plan) isDeleter() bool { return p.operation.Method == http.MethodDelete }
