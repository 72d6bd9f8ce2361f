package generic

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
)

// A kind is the things that some collections share, or the only thing at a path such as /settings.
type kind struct {
	home *collection
	// plans are those of all its collections, the home's first.
	plans []*Plan
	// views are the ways in which its things are shown, the fullest first. With none, nothing is kept.
	views []view
	// members has the name of each member that a view has, by its folded name.
	members map[string]string
	// keyName is the member by which paths know a thing: its id, or a name that its creator chose.
	keyName string
	// self reads one of its things at a path without a variable. It may be nil.
	self *Plan

	// isCreated reports whether some operation creates its things. If none does, they are the document's examples.
	isCreated func() bool
	examples  func() []thing
	// selfExample is the document's, for self.
	selfExample func() thing
	// owners are the kinds whose things have these inside them, and relations are the other way round.
	owners    func() []ownership
	relations func() []relation
	// maker writes a thing that no request has created.
	maker func() *maker
}

// A view is a thing as one answer shows it.
type view struct {
	schemas.Part
	// idName is the member that holds its id, if one does.
	idName string
	// madeUp says that the document has no example of it.
	madeUp bool
}

func (c *collection) findKind() *kind {
	if home := c.home(); home != c {
		return home.kind()
	}
	plans, views := slices.Clone(c.plans), c.views()
	for _, other := range c.api.byNoun[c.noun] {
		if other != c && other.home() == c {
			plans, views = append(plans, other.plans...), append(views, other.views()...)
		}
	}
	isShown := func(p *Plan) bool { return p.collection.isAddressed || p.isList() }
	if !c.isAddressed && !slices.ContainsFunc(plans, isShown) {
		views = nil
	}
	var self *Plan
	if i := slices.IndexFunc(c.api.selves, func(p *Plan) bool { return p.users() == c }); i >= 0 {
		self = c.api.selves[i]
		views = append(c.views(), append(views, self.usual().thing)...)
	}
	return newKind(c, plans, views, self)
}

func (p *Plan) newSingleton() *kind {
	if users := p.users(); users != nil {
		return users.kind()
	}
	plans := slices.DeleteFunc(slices.Clone(p.collection.plans), func(other *Plan) bool { return other.getter() != p })
	return newKind(p.ownCollection(), plans, []view{p.usual().thing}, p)
}

// ownCollection returns one for things that only the operation's own path leads to.
func (p *Plan) ownCollection() *collection {
	shape, c := routeOf(p.operation.Path)+"/", p.collection
	return &collection{api: p.api, shape: shape, parents: c.parents, parent: c.parent}
}

func newKind(home *collection, plans []*Plan, views []view, self *Plan) *kind {
	k := &kind{home: home, plans: plans, self: self, members: map[string]string{}}
	for _, v := range views {
		isKnown := func(other view) bool { return v.Schema != nil && v.Schema == other.Schema }
		if !slices.ContainsFunc(k.views, isKnown) && (len(k.views) == 0 || alike(k.views[0].Part, v.Part)) {
			k.views = append(k.views, v)
		}
	}
	for _, v := range slices.Backward(k.views) {
		for _, name := range v.Names() {
			k.members[schemas.Folded(name)] = name
		}
		k.keyName = cmp.Or(v.idName, k.keyName)
	}
	k.keyName = cmp.Or(k.chosenKey(), k.keyName)
	k.isCreated, k.examples = sync.OnceValue(k.findCreator), sync.OnceValue(k.findExamples)
	k.owners, k.relations = sync.OnceValue(k.findOwners), sync.OnceValue(k.findRelations)
	k.selfExample = sync.OnceValue(k.findSelfExample)
	k.maker = sync.OnceValue(func() *maker { return k.newMaker(k.views[0], nil) })
	return k
}

func (k *kind) isKept() bool { return len(k.views) > 0 }

func (k *kind) has(test func(*Plan) bool) bool { return slices.ContainsFunc(k.plans, test) }

// find returns the first of the kind's operations that passes a test, or nil.
func (k *kind) find(test func(*Plan) bool) *Plan {
	if i := slices.IndexFunc(k.plans, test); i >= 0 {
		return k.plans[i]
	}
	return nil
}

var keyWords = strings.Fields("name username login key slug handle code number sku email reference")

// chosenKey returns the member that paths have in place of an id, as in /users/{login}, or "".
func (k *kind) chosenKey() string {
	p := cmp.Or(k.find((*Plan).readsItem), k.find(func(p *Plan) bool { return p.address.isItem() }))
	if p == nil || !k.isKept() {
		return ""
	}
	whole, words := k.views[0], schemas.Words(p.address.variable)
	folded := strings.Join(words, "")
	if nounOf(strings.TrimSuffix(folded, "id")) == k.home.noun && whole.idName != "" {
		return "" // {price} is the id of a price, whatever members that has
	}
	candidates := []string{folded, strings.TrimPrefix(folded, k.home.noun)}
	if len(words) > 0 && slices.Contains(keyWords, words[len(words)-1]) {
		candidates = append(candidates, words[len(words)-1])
	}
	if whole.idName == "" && !schemas.NamesID(p.address.variable) {
		candidates = append(candidates, keyWords...)
	}
	for _, candidate := range candidates {
		name := k.members[candidate]
		if kind := whole.At(name).Type(); name != "" && !schemas.IsCompound(kind) && kind != openapi3.TypeBoolean {
			return name
		}
	}
	return ""
}

// pathSchemas lists the schemas of the variables that name one of its things.
func (k *kind) pathSchemas() (all []*openapi3.Schema) {
	for _, p := range k.plans {
		if p.readsItem() {
			all = append(all, p.operation.Parameters.GetByInAndName(openapi3.ParameterInPath, p.address.variable).Schema.Value)
		}
	}
	return all
}

func (k *kind) findCreator() bool {
	isOwned := slices.ContainsFunc(k.owners(), func(o ownership) bool { return o.kind.has((*Plan).isCreator) })
	return isOwned || k.home.noun != "" && k.has(func(p *Plan) bool {
		return p.isCreator() || p.operation.Method == http.MethodPut && p.address.isItem() && p.collection == k.home
	})
}

// parentMember returns the member in which its things name a parent, or "".
func (k *kind) parentMember(noun string) string {
	for _, folded := range []string{noun + "id", noun + "sid", noun + "uuid", noun} {
		if name := k.members[folded]; name != "" && name != k.keyName && noun != "" {
			return name
		}
	}
	if noun == k.home.noun {
		return k.members["parentid"]
	}
	return ""
}

// newIDs returns ids that suit a view, the kind's other views and its paths.
func (k *kind) newIDs(v view) (template.IDs, bool) {
	var elsewhere []*openapi3.Schema
	if len(k.views) == 0 || k.keyName == "" || k.keyName == k.views[0].idName {
		elsewhere = k.pathSchemas()
	}
	for _, other := range k.views {
		if other.idName != "" && other.Schema != v.Schema {
			elsewhere = append(elsewhere, other.At(other.idName).Schema)
		}
	}
	return template.NewIDs(v.At(v.idName), elsewhere...)
}
