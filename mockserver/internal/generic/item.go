package generic

import (
	"maps"
	"net/http"
	"slices"

	"github.com/idemspec/idemspec/internal/schemas"
)

// subject returns the thing that the request is about. One that was deleted is not found, but is returned.
func (r *Responder) subject(s shelf) (t thing, found bool) {
	key := s.Path[r.variable]
	if r.variable == "" {
		key = s.selfThing().Key
	}
	t, found = s.find(key)
	t.Key = key
	return t, found && !t.Deleted
}

func (r *Responder) read(s shelf) (reply, error) {
	t, found := r.subject(s)
	if !found || !s.holds(t) {
		return reply{}, errNotFound
	}
	return r.about(s, t), nil
}

// about answers with a thing.
func (r *Responder) about(s shelf, t thing) reply {
	if r.isAside {
		return r.invent(s, r.fieldsIn(s.run))
	}
	s.filling.ID = keyIn(t.body, r.kind.views[0].idName)
	return reply{key: t.Key, body: r.wrap(s.run, r.show(s, t))}
}

// show returns a thing without its envelope, or the part of it that the operation is about.
func (r *Responder) show(s shelf, t thing) []byte {
	switch {
	case r.display == nil:
		return nil
	case r.member == "":
		return r.display.show(s, t)
	}
	part := schemas.ParsePart(t.body, nil).At(r.member)
	return r.display.write(part.Object(), part.Layout, t.Key)
}

// update changes a thing. If there never was one it succeeds all the same, so that any operation can be tried alone.
// A PUT then creates it.
func (r *Responder) update(s shelf) (reply, error) {
	t, found := r.subject(s)
	fields, isPut := r.fieldsIn(s.run), r.plan.operation.Method == http.MethodPut
	isWhole := r.verb == "" && r.member == ""
	switch {
	case found && r.links():
		t = t.withParents(s.scope()...)
	case found && !s.holds(t):
		return reply{}, errNotFound
	case found:
	case t.Deleted && r.onlyReplaces():
		return reply{}, errNotFound
	case isWhole && !r.links() && (isPut || r.variable == "" && r.plan.operation.Method == http.MethodPost):
		fields = s.identify(r.editor, t.Key, fields, &s.filling)
		t = r.kind.withOwn(s.newThing(t.Key, r.editor.make(fields, &s.filling)), fields)
		s.save(t)
		return r.about(s, t), nil
	case t.Deleted:
		return reply{}, errNotFound
	default:
		return r.invent(s, fields), nil
	}
	return r.about(s, r.change(s, t, fields)), nil
}

// onlyReplaces reports whether an update cannot bring back a deleted thing: another operation creates those, and this
// one does not say that it may.
func (r *Responder) onlyReplaces() bool {
	return r.variable != "" && r.kind.has((*Plan).isCreator) &&
		r.plan.operation.OpenAPI.Responses.Status(http.StatusCreated) == nil
}

// links reports whether the route only ties a thing that is made elsewhere to a parent: PUT /posts/{id}/tags/{tag}.
func (r *Responder) links() bool {
	last := len(r.route.parents) - 1
	return last >= len(r.kind.home.parents) && r.verb == "" && !r.route.has((*Plan).isCreator) &&
		r.kind.home.has((*Plan).isCreator) && r.kind.parentMember(r.route.parents[last]) == ""
}

// change sets the fields of a thing, and saves it.
func (r *Responder) change(s shelf, t thing, fields map[string]any) thing {
	whole := schemas.ParsePart(t.body, nil)
	members, merges := whole.Object(), r.plan.operation.Method != http.MethodPut
	if operations, isPatch := s.Body.([]any); isPatch && r.plan.operation.Method == http.MethodPatch {
		fields, merges = patched(t.body, operations, &s.filling), false
	}
	fields = maps.Clone(fields)
	maps.DeleteFunc(fields, func(name string, value any) bool { // the path only finds the thing
		member, isInPath := r.request.fromPath[name]
		return isInPath && schemas.Text(value) == s.Path[member.variable] && members[name] != nil
	})
	switch {
	case r.isAside:
		fields = nil
	case r.member != "":
		fields = map[string]any{r.member: fields}
	}
	fields = r.withState(s.run, fields, members)
	s.filling.ID = keyIn(t.body, r.kind.views[0].idName)
	r.editor.update(members, fields, merges, &s.filling)
	return s.replace(t, schemas.AppendJSON(nil, members, r.kind.views[0].Schema, whole.Layout), fields)
}

// replace saves a thing with another body, which these fields have made of it.
func (s shelf) replace(t thing, body []byte, fields map[string]any) thing {
	k, old := s.kind, t.body
	// A thing that paths know by its name goes by its new one.
	key := keyIn(body, k.keyName)
	if key != t.Key && key != "" && t.Key == keyIn(old, k.keyName) && k.self == nil && !t.Assumed {
		s.save(thing{notes: notes{Key: t.Key, Deleted: true}, collection: t.collection})
		t.Key = key
	}
	t.body = body
	t.Parents = slices.DeleteFunc(slices.Clone(t.Parents), func(p parent) bool {
		return keyIn(old, k.parentMember(p.Noun)) != keyIn(body, k.parentMember(p.Noun)) // it has moved to another
	})
	t.Own = slices.DeleteFunc(slices.Clone(t.Own), func(name string) bool { return keyIn(old, name) != keyIn(body, name) })
	t = k.withOwn(t, fields)
	s.forgetChildren(t, fields)
	s.save(t)
	return t
}

func (r *Responder) remove(s shelf) (reply, error) {
	t, found := r.subject(s)
	switch {
	case t.Deleted && !t.Assumed, found && !s.holds(t):
		return reply{}, errNotFound
	case !found:
		return r.invent(s, nil), nil
	case r.member != "":
		done := r.about(s, t)
		whole := schemas.ParsePart(t.body, nil)
		r.kind.maker().update(whole.Object(), map[string]any{r.member: nil}, false, &s.filling)
		s.replace(t, whole.JSON(), nil)
		return done, nil
	case r.links():
		t.Parents = slices.DeleteFunc(slices.Clone(t.Parents), func(p parent) bool { return slices.Contains(s.scope(), p) })
		s.save(t)
	case r.variable == "" && r.kind.has(func(p *Plan) bool { return p.logsIn(p.usual()) }): // it logs out
	default:
		s.save(thing{notes: notes{Key: t.Key, Deleted: true, Assumed: t.Assumed}, collection: t.collection})
	}
	return r.about(s, t), nil
}
