package generic

import (
	"net/http"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// An intent is what an operation does.
type intent int

const (
	// answers touches no thing.
	answers intent = iota
	creates
	reads
	lists
	updates
	deletes
)

// A target is what an operation does, and to which things.
type target struct {
	intent intent
	kind   *kind
	// route is the collection whose parents the operation's path names.
	route *collection
	// variable names the thing. Without one it is the kind's only thing, or the one that the body names.
	variable string
	inBody   bool
	// member is set if the operation is about that part of the thing alone: /users/{id}/address.
	member string
	// verb is set for an action, such as cancel.
	verb string
	// isAside is set for an action that has a request and an answer of its own, which are not about the thing.
	isAside bool
}

var (
	isCopying  = among("duplicate clone copy fork reversal reverse")
	isDeleting = among("delete remove destroy")
	isSignUp   = among("register registration signup")
)

func (p *Plan) findTarget() target {
	c, method := p.collection, p.operation.Method
	own := target{kind: c.kind(), route: c, variable: p.address.variable}
	switch {
	case p.isList():
		// A search may answer with hits, and not with the things themselves.
		if own.intent = lists; !own.kind.isKept() || p.usual().thing.Object() == nil ||
			otherWay.MatchString(p.operation.Path) && !alike(own.kind.views[0].Part, p.usual().thing.Part) {
			return p.ownList()
		}
		return own
	case p.address.isItem() && p.usual().isList:
		return p.ownList()
	case p.address.isItem():
		own.intent = intentOf(method)
		return own
	}
	if t, ok := p.partOfOwner(); ok {
		return t
	}
	if getter := p.getter(); getter != nil && (method != http.MethodPost || p.editsByPost()) {
		k := getter.singleton()
		return target{intent: intentOf(method), kind: k, route: k.home}
	}
	if t, ok := p.action(); ok {
		return t
	}
	if users := p.api.users(); users != nil && method == http.MethodPost && isSignUp(lastWord(p.operation.Path)) {
		own.kind, own.route = users, users.home
	}
	if intentOf(method) == updates {
		own.intent, own.inBody = creates, method != http.MethodPost && own.kind.keyName != ""
	}
	return own
}

func intentOf(method string) intent {
	switch method {
	case http.MethodGet, http.MethodHead:
		return reads
	case http.MethodPost, http.MethodPut, http.MethodPatch:
		return updates
	case http.MethodDelete:
		return deletes
	}
	return answers
}

// ownList is the target of a list whose items are its examples, and no other operation's.
func (p *Plan) ownList() target {
	home := p.ownCollection()
	return target{intent: lists, kind: newKind(home, []*Plan{p}, []view{p.usual().thing}, nil), route: home}
}

// getter returns the GET that reads the only thing at the operation's path, or nil.
func (p *Plan) getter() *Plan {
	for _, other := range p.collection.plans {
		if other.operation.Method == http.MethodGet && routeOf(other.operation.Path) == routeOf(p.operation.Path) &&
			!other.address.isItem() && !other.isList() && other.usual().thing.Object() != nil {
			return other
		}
	}
	return nil
}

// editsByPost reports whether a POST changes the only thing at its path, and does not create one of many.
func (p *Plan) editsByPost() bool {
	return !p.collection.isAddressed && (!isPlural(lastWord(p.operation.Path)) || p.getter().usual().thing.idName == "")
}

// ownerTarget returns the thing that the operation's path lies beneath, if that is kept.
func (p *Plan) ownerTarget() (target, bool) {
	route := p.collection.parent
	if route == nil {
		return target{}, false
	}
	t := target{intent: intentOf(p.operation.Method), kind: route.kind(), route: route}
	t.variable = p.address.parents[len(route.parents)]
	return t, t.kind.isKept()
}

// partOfOwner recognizes a path to some of a thing's members: /users/{id}/address, or /orders/{id}/status.
func (p *Plan) partOfOwner() (target, bool) {
	t, ok := p.ownerTarget()
	getter, word := p.getter(), lastWord(p.operation.Path)
	if !ok || p.collection.isAddressed || p.operation.Method == http.MethodPost && getter == nil {
		return t, false
	}
	whole := t.kind.views[0]
	if name := whole.Find(word); name != "" && whole.At(name).Type() == openapi3.TypeObject {
		t.member = name
		return t, getter == nil || alike(whole.At(name), getter.usual().thing.Part)
	}
	return t, getter != nil && t.intent != deletes && whole.Find(word) != "" && isWithin(getter.usual().thing, t.kind)
}

// isWithin reports whether a view has members, and only those that the things of a kind have.
func isWithin(v view, k *kind) bool {
	isOther := func(name string) bool { return k.members[schemas.Folded(name)] == "" }
	return len(v.Names()) > 0 && !slices.ContainsFunc(v.Names(), isOther)
}

// action recognizes an operation such as POST /orders/{id}/cancel.
func (p *Plan) action() (target, bool) {
	t, ok := p.ownerTarget()
	if !ok || t.intent != updates || p.collection.kind().isKept() {
		return t, false
	}
	t.verb = lastWord(p.operation.Path)
	shown, whole := p.usual().thing, t.kind.views[0]
	request := schemas.PartOf(nil, p.requestSchema(), nil)
	echoes := slices.ContainsFunc(shown.Names(), func(name string) bool { return request.Find(name) != "" })
	// An answer with a few of the thing's members may as well be about something new, such as a refund.
	isThing := shown.Schema != nil && shown.Schema == whole.Schema ||
		2*len(shown.Names()) > len(whole.Names()) && alike(shown.Part, whole.Part) && !p.namesOwner(shown, t) && !echoes ||
		isWithin(shown, t.kind) && (!echoes || len(shown.Names()) > envelopeSize)
	switch {
	case isDeleting(t.verb):
		t.intent = deletes
	case isCopying(t.verb) && (isThing || shown.idName != ""):
		t.intent = creates
	case isThing:
	case isPlural(t.verb) && p.operation.Method == http.MethodPost:
		return t, false
	default:
		t.isAside = p.operation.Method == http.MethodPost
	}
	return t, true
}

// namesOwner reports whether an answer refers to the thing above it, and so is another.
func (p *Plan) namesOwner(shown view, owner target) bool {
	name := shown.Find(owner.route.noun+"id", owner.route.noun)
	return name != "" && name != shown.idName
}
