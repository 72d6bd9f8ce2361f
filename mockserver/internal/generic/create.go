package generic

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
)

const (
	// maxBatch bounds the things that one request creates, each of which may be far larger than its item.
	maxBatch = 1000
	// A random id that is shorter than uniqueLength, as one of 32 bits is, may repeat. So many are tried.
	uniqueLength, idTries = 14, 200
)

var errNoID = problem.New(problem.StorageFull, "The ids that the schema allows are used up. Reset the mock.")

// create makes a thing, or one for each item of a batch.
func (r *Responder) create(s shelf) (reply, error) {
	m := cmp.Or(r.editor, r.maker)
	if m == nil {
		return reply{key: s.Execution}, nil
	}
	batch := r.batchIn(s.run)
	switch _, inArray := r.array(); {
	case len(batch) > maxBatch:
		return reply{}, problem.New(problem.TooLarge, fmt.Sprintf("A batch may have at most %d items.", maxBatch))
	case len(batch) == 0 && (!inArray || !r.body.Accepts(r.body.With(r.path[:len(r.path)-1], []any{}).Value)):
		return r.invent(s, nil), nil
	}
	done, shown, size := reply{}, make([][]byte, len(batch)), 0
	for i, fields := range batch {
		one, err := r.createOne(s, m, fields)
		if err != nil {
			return reply{}, err
		}
		if size += len(one.body); size > template.MaxSize {
			return reply{}, errTooLarge
		}
		if shown[i] = one.body; i == 0 {
			done = one
		}
	}
	done.body = r.wrap(s.run, shown...)
	return done, nil
}

// createOne returns a new thing without its envelope.
func (r *Responder) createOne(s shelf, m *maker, fields map[string]any) (reply, error) {
	// A PUT on a collection changes the thing that its body names, and an action such as duplicate copies one.
	if key := cmp.Or(s.Path[r.variable], r.keyInBody(fields)); key != "" {
		switch original, found := s.find(key); {
		case original.Deleted:
			return reply{}, errNotFound
		case found && r.inBody:
			return reply{key: key, body: r.show(s, r.change(s, original, fields))}, nil
		case found:
			fields = r.copyOf(original, fields)
		}
	}
	var done reply
	if s.filling.ID, done.isFresh = r.newID(s, m, fields); s.filling.ID == "" {
		return reply{}, errNoID
	}
	done.isFresh = done.isFresh && m == r.maker && m.hasID
	done.key, done.body = s.filling.ID, m.own.Append(nil, fields, &s.filling)
	if !r.kind.isKept() {
		return done, nil
	}
	stored := m.complete(done.body, fields, &s.filling)
	if r.kind.keyName != r.kind.views[0].idName {
		done.key = cmp.Or(keyIn(stored, r.kind.keyName), done.key)
	}
	created := r.kind.withOwn(s.newThing(done.key, stored), fields)
	created.hasKey = m.hasID && m.view.idName == r.kind.keyName
	if s.save(created); slices.ContainsFunc(r.kind.relations(), relation.isReference) {
		done.body = r.show(s, created)
	}
	return done, nil
}

func (r *Responder) keyInBody(fields map[string]any) string {
	if r.inBody && fields[r.kind.keyName] != nil {
		return schemas.Text(fields[r.kind.keyName])
	}
	return ""
}

// newID returns the id that a request has chosen, unless that is taken, or else a fresh one. It is empty if the schema
// leaves none free.
func (r *Responder) newID(s shelf, m *maker, fields map[string]any) (id string, isFresh bool) {
	name := m.view.idName
	if r.kind.isKept() && fields[name] == nil {
		name = r.kind.views[0].idName
	}
	// Clients send 0 or "" where a type of theirs must have an id.
	if chosen := fields[name]; chosen != nil {
		if id = schemas.Text(chosen); id != "" && id != "0" && m.fits(id) && !s.isTaken(id) {
			return id, false
		}
	}
	s.isShallow = true
	for range idTries {
		if id = s.filling.NextID(m.ids); len(id) >= uniqueLength || !s.isTaken(id) {
			return id, true
		}
	}
	return "", false
}

func (s shelf) isTaken(id string) bool {
	if !s.kind.isKept() {
		return false
	}
	t, found := s.find(id)
	return found && (t.isStored || !t.Assumed) ||
		slices.ContainsFunc(s.changes, func(o store.Object) bool { return o.ID == id })
}

// copyOf returns the fields of a thing that is made from another.
func (r *Responder) copyOf(original thing, fields map[string]any) map[string]any {
	members := objectIn(original.body)
	maps.DeleteFunc(members, func(name string, _ any) bool {
		return name == r.kind.keyName || name == r.kind.views[0].idName || template.NamesTime(name)
	})
	maps.Copy(members, fields)
	return members
}

// invent answers about a thing that is not stored. It has the id that the path gives it, or else a fresh one.
func (r *Responder) invent(s shelf, fields map[string]any) reply {
	done := reply{key: s.Path[r.variable]}
	if r.maker == nil {
		return done
	}
	switch {
	case r.plan.Reads():
		s.filling = template.Filling{}
		fallthrough
	case done.key != "" && !r.isAside && r.member == "":
		fields = s.identify(r.maker, done.key, fields, &s.filling)
	default:
		s.filling.ID, done.isFresh = s.filling.NextID(r.maker.ids), r.maker.hasID
	}
	if r.state != nil && !r.isAside {
		fields = r.withState(s.run, fields, nil)
	}
	done.body = r.wrap(s.run, r.maker.own.Append(nil, fields, &s.filling))
	return done
}
