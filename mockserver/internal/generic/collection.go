package generic

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
)

// A collection holds the operations whose paths have one shape, such as /orders and /orders/{id}.
type collection struct {
	api   *API
	shape string
	noun  string
	plans []*Plan
	// parents has the noun of what each variable in the shape names.
	parents []string
	// parent is the collection of the nearest thing that it lies beneath, or nil.
	parent *collection
	// isAddressed is set if some path names one of its things.
	isAddressed bool
	// home is the collection under whose name its things are stored: /payments for /orders/{id}/payments.
	home func() *collection
	kind func() *kind
}

func (api *API) register(p *Plan) {
	p.collection = api.collectionAt(p.address)
	p.collection.plans = append(p.collection.plans, p)
	if p.operation.Method == http.MethodGet && !p.address.isItem() && namesSelf(p.operation.Path) {
		api.selves = append(api.selves, p)
	}
}

func (api *API) collectionAt(at address) *collection {
	c := api.collections[at.shape]
	if c == nil {
		c = &collection{api: api, shape: at.shape, noun: nounOf(lastWord(at.shape))}
		for i, before := range strings.Split(at.shape, "{}")[:len(at.parents)] {
			noun := nounOf(lastWord(before))
			if noun == "" || schemas.NamesID(at.parents[i]) && !isPlural(lastWord(before)) && len(at.parents[i]) > len("uuid") {
				noun = nounOf(strings.TrimSuffix(schemas.Folded(at.parents[i]), "id"))
			}
			c.parents = append(c.parents, noun)
		}
		if above, ok := at.owner(); ok {
			c.parent = api.collectionAt(above)
		}
		c.home, c.kind = sync.OnceValue(c.findHome), sync.OnceValue(c.findKind)
		api.collections[c.shape], api.byNoun[c.noun] = c, append(api.byNoun[c.noun], c)
	}
	c.isAddressed = c.isAddressed || at.isItem()
	return c
}

// name is the collection's name in the store, for the values of its parents. The cards of one customer are not those
// of another.
func (c *collection) name(parents []string) string {
	name := c.shape
	for _, value := range parents[:len(c.parents)] {
		name = strings.Replace(name, "{}", url.PathEscape(value), 1)
	}
	return name
}

func (c *collection) has(test func(*Plan) bool) bool { return slices.ContainsFunc(c.plans, test) }

// findHome returns the collection with the shortest path that has the same things.
func (c *collection) findHome() *collection {
	var home *collection
	for _, other := range c.api.byNoun[c.noun] {
		if (home == nil || len(other.shape) < len(home.shape)) && other.isShortFor(c) && other.holdsSameAs(c) {
			home = other
		}
	}
	if home == nil {
		return c
	}
	return home.home()
}

// isShortFor reports whether a path is another with some segments left out, after the variables that they share.
func (c *collection) isShortFor(other *collection) bool {
	shared := c.shape[:strings.LastIndex(c.shape, "}")+1]
	rest, found := strings.CutPrefix(other.shape, shared)
	if !found || len(c.shape) >= len(other.shape) || c.noun == "" {
		return false
	}
	left := strings.Split(rest, "/")
	for segment := range strings.SplitSeq(c.shape[len(shared):], "/") {
		i := slices.IndexFunc(left, func(other string) bool { return nounOf(other) == nounOf(segment) })
		if i < 0 {
			return false
		}
		left = left[i+1:]
	}
	return true
}

func (c *collection) holdsSameAs(other *collection) bool {
	ours, theirs := c.views(), other.views()
	switch {
	case len(ours) == 0:
		return false
	case len(theirs) == 0: // such as a POST that answers 201 with a Location alone
		return other.isAddressed || other.has(func(p *Plan) bool { return isPlural(lastWord(p.operation.Path)) })
	case c.has((*Plan).isCreator) && other.has((*Plan).isCreator) && c.isAddressed && other.isAddressed:
		// Each is complete in itself, so a likeness is not enough: /refunds and /terminals/refunds.
		return slices.Equal(slices.Sorted(slices.Values(ours[0].Names())), slices.Sorted(slices.Values(theirs[0].Names())))
	}
	return alike(ours[0].Part, theirs[0].Part)
}

// views lists the ways in which the collection's things are shown: by its readers, by its lists, or else as they are
// created.
func (c *collection) views() (views []view) {
	for _, shows := range []func(*Plan) bool{(*Plan).readsItem, (*Plan).isList, (*Plan).isCreator} {
		for _, p := range c.plans {
			if shows(p) && p.usual().thing.Object() != nil && (len(views) == 0 || !p.isCreator()) {
				views = append(views, p.usual().thing)
			}
		}
	}
	return views
}

func (p *Plan) readsItem() bool { return p.operation.Method == http.MethodGet && p.address.isItem() }

func (p *Plan) isList() bool { return p.mayList() && p.usual().isList }

func (p *Plan) isCreator() bool {
	return p.operation.Method == http.MethodPost && !p.address.isItem() && !p.isList()
}

// alike reports whether two objects could be the same thing, in any of their alternatives.
func alike(a, b schemas.Part) bool {
	if a.Schema == b.Schema && a.Schema != nil || overlap(a, b) {
		return true
	}
	ours, theirs := schemas.Shapes(a.Schema), schemas.Shapes(b.Schema)
	return len(ours)+len(theirs) > 2 && slices.ContainsFunc(ours, func(one *openapi3.Schema) bool {
		return slices.ContainsFunc(theirs, func(other *openapi3.Schema) bool {
			return one != nil && other != nil && len(one.Properties)*len(other.Properties) > 0 &&
				overlap(schemas.PartOf(nil, one, nil), schemas.PartOf(nil, other, nil))
		})
	})
}

// overlap reports whether two objects share half of the members of the smaller one, and no constant tells them apart.
func overlap(a, b schemas.Part) bool {
	ours, theirs := a.Names(), b.Names()
	shared := 0
	for _, name := range ours {
		if !slices.Contains(theirs, name) {
			continue
		}
		one, other := a.At(name), b.At(name)
		if isConstant(one) && isConstant(other) && !schemas.Equal(one.Flat.Enum[0], other.Flat.Enum[0]) &&
			!template.NamesState(name) {
			return false
		}
		shared++
	}
	return 2*shared >= min(len(ours), len(theirs))
}

func isConstant(member schemas.Part) bool { return member.Flat != nil && len(member.Flat.Enum) == 1 }
