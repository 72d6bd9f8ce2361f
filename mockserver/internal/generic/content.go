package generic

import (
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/generic/paging"
	"github.com/idemspec/idemspec/mockserver/internal/generic/template"
)

const (
	// searchDepth is how many envelopes may stand around a thing.
	searchDepth = 2
	// envelopeSize is how many members an envelope may have, if they are not named as an envelope's are.
	envelopeSize = 3
)

var (
	isEnvelope = among("data items result results content records value values rows hits entries list edges objects " +
		"resources embedded response payload elements")
	// isAside holds for the members that stand beside what a body is about.
	isAside = among("error errors warnings links meta metadata included messages sort pageable pagination paging")
	isQuery = among("search query filter list find all")
)

// findContent works out whether a body is a list or is about one thing, and where that stands in it.
func (p *Plan) findContent(a *answer) {
	var item schemas.Part
	if a.path, a.isList = p.findList(a.body); a.isList {
		item = a.body.At(append(a.path, schemas.FirstItem)...)
		if item.Value == nil {
			item = p.inventItem(item.Schema, 0)
		}
		a.path, a.thing.Part, a.thing.idName = append(a.path, schemas.FirstItem), item, p.idName(item, true)
		return
	}
	a.path, a.thing.Part, a.thing.idName = p.findThing(a.body)
}

func (p *Plan) inventItem(schema *openapi3.Schema, variant int) schemas.Part {
	var made any = map[string]any{}
	if schema != nil && !schema.IsEmpty() {
		made, _ = schemas.Response.Invent(schema, p.collection.noun, variant)
	}
	return schemas.PartOf(made, schema, nil)
}

// asksForThings goes by the operation's method, and its path or parameters.
func (p *Plan) asksForThings() bool {
	switch p.operation.Method {
	case http.MethodGet, "QUERY":
		return !p.address.isItem()
	case http.MethodPost:
		return slices.ContainsFunc(schemas.Words(lastWord(p.operation.Path)), isQuery) ||
			!isPlural(lastWord(p.operation.Path)) && p.pages()
	}
	return false
}

func (p *Plan) pages() bool {
	return paging.NewRules(p.listParameters(), schemas.Part{}).Pages()
}

// findList returns the path of the array that a body is about, if the operation lists things.
func (p *Plan) findList(body schemas.Part) ([]string, bool) {
	if !p.mayList() && (!p.readsItem() || !p.pages()) {
		return nil, false
	}
	// A list of anything but objects is no more than an example, which only matters if it is paged.
	for _, wantsObjects := range []bool{true, false} {
		for _, path := range p.pathsIn(body, true) {
			array := body.At(path...)
			item := array.At(schemas.FirstItem)
			hasObjects := item.Type() == openapi3.TypeObject ||
				item.Value == nil && (item.Schema == nil || item.Schema.IsEmpty())
			if array.Type() == openapi3.TypeArray && !slices.Contains(path, schemas.FirstItem) &&
				(hasObjects || !wantsObjects && p.pages()) {
				return path, p.isAboutArray(body, path)
			}
		}
	}
	return nil, false
}

// isAboutArray tells a list from a thing that has an array among its members, as a user has roles.
func (p *Plan) isAboutArray(body schemas.Part, path []string) bool {
	if len(path) == 0 {
		return true
	}
	word, name := lastWord(p.operation.Path), path[len(path)-1]
	asksForMany := isPlural(word) || isQuery(word) || otherWay.MatchString(p.operation.Path) || p.pages()
	hasID := p.idName(body, false) != "" || p.idName(body.At(path[:len(path)-1]...), false) != ""
	isEdited := p.collection.has(func(other *Plan) bool {
		method := other.operation.Method
		return !other.address.isItem() && (method == http.MethodPut || method == http.MethodPatch)
	})
	if p.rank(name) < unnamed {
		return asksForMany || !hasID && !isEdited
	}
	return asksForMany && !hasID && (!isEdited || p.collection.isAddressed)
}

// How likely a member is, by its name, to hold what a body is about.
const (
	namedForNoun = iota
	namedAsEnvelope
	unnamed
)

func (p *Plan) rank(name string) int {
	noun := nounOf(name)
	switch own := p.collection.noun; {
	case noun != "" && own != "" && (strings.HasSuffix(noun, own) || strings.HasSuffix(own, noun)):
		return namedForNoun
	case isEnvelope(name) || name == schemas.FirstItem:
		return namedAsEnvelope
	}
	return unnamed
}

// pathsIn lists where in a body its content might be, nearest and likeliest first.
func (p *Plan) pathsIn(body schemas.Part, anySize bool) [][]string {
	paths := [][]string{nil}
	for i := 0; i < len(paths) && len(paths[i]) < searchDepth; i++ {
		at := body.At(paths[i]...)
		var steps []string
		if _, isArray := at.Value.([]any); isArray {
			steps = []string{schemas.FirstItem}
		} else if at.Object() != nil && !slices.Contains(paths[i], schemas.FirstItem) {
			steps = slices.DeleteFunc(at.Names(), func(name string) bool { return isAside(name) && p.rank(name) == unnamed })
		}
		slices.SortStableFunc(steps, func(a, b string) int { return p.rank(a) - p.rank(b) })
		for _, step := range steps {
			if anySize || len(steps) <= envelopeSize || p.rank(step) < unnamed {
				paths = append(paths, append(slices.Clip(paths[i]), step))
			}
		}
	}
	return paths
}

// findThing returns the object that a body is about, and the name of its id. Without an id, it is the whole.
func (p *Plan) findThing(body schemas.Part) (path []string, thing schemas.Part, id string) {
	paths := p.pathsIn(body, false)
	if p.operation.Method == http.MethodGet && !p.address.isItem() {
		paths = slices.DeleteFunc(paths, func(path []string) bool { return slices.Contains(path, schemas.FirstItem) })
	}
	for _, anyID := range []bool{false, true} {
		for _, path := range paths {
			if thing := body.At(path...); thing.Object() != nil {
				if id := p.idName(thing, anyID); id != "" {
					return path, thing, id
				}
			}
		}
		if isSmall := len(body.Object()) <= envelopeSize; !anyID && !isSmall {
			paths = paths[:1]
		}
	}
	for _, path := range p.pathsIn(body, false)[1:] {
		isAlone := len(body.Object()) == 1 || path[0] == schemas.FirstItem && p.operation.Method != http.MethodGet
		thing := body.At(path...)
		if len(path) == 1 && thing.Object() != nil && (isAlone || p.rank(path[0]) == namedForNoun) {
			return path, thing, ""
		}
	}
	if body.Object() == nil {
		return nil, schemas.Part{}, ""
	}
	return nil, body, ""
}

// idName returns the member that identifies a thing. With anyID, that may be any id that the request does not give.
func (p *Plan) idName(thing schemas.Part, anyID bool) string {
	names := slices.DeleteFunc(thing.Names(), func(name string) bool {
		return !schemas.NamesID(name) && name != "uid" || schemas.IsCompound(thing.At(name).Type())
	})
	wanted := []string{"id", p.collection.noun + "id"}
	for _, other := range p.collection.plans {
		wanted = append(wanted, schemas.Folded(other.address.variable))
	}
	for _, folded := range append(wanted, template.IDNames...) {
		if i := slices.IndexFunc(names, func(name string) bool { return schemas.Folded(name) == folded }); i >= 0 {
			return names[i]
		}
	}
	if !anyID {
		return ""
	}
	given := schemas.PartOf(nil, p.requestSchema(), nil)
	for _, name := range names {
		noun := strings.TrimSuffix(schemas.Folded(name), "id")
		isParent := slices.Contains(p.address.parents, name) || slices.Contains(p.collection.parents, noun)
		if !isParent && given.Find(name, noun) == "" && !schemas.NamesTrace(name) {
			return name
		}
	}
	if thing.Object() != nil && len(thing.Names()) == 0 && schemas.TakesOthers(thing.Flat) &&
		(p.operation.Method != http.MethodGet || p.collection.isAddressed || isPlural(lastWord(p.operation.Path))) {
		return "id"
	}
	return ""
}
