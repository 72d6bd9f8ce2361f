package generic

import (
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// firstItem is the step of a path that goes into an array.
const firstItem = "0"

// A part is a piece of a body, with its schema and the order of its members. Each may be nil.
type part struct {
	value  any
	schema *openapi3.Schema
	flat   *openapi3.Schema
	layout *schemas.Layout
}

func partOf(value any, schema *openapi3.Schema, layout *schemas.Layout) part {
	return part{value, schema, schemas.Flatten(schema, value), layout}
}

func parsePart(text []byte, schema *openapi3.Schema) part {
	value, _ := schemas.ParseJSON(text)
	return partOf(value, schema, schemas.LayoutOf(text))
}

func (p part) text() []byte { return schemas.AppendJSON(nil, p.value, p.flat, p.layout) }

func (p part) object() map[string]any {
	object, _ := p.value.(map[string]any)
	return object
}

func (p part) accepts(value any) bool { return schemas.Response.Accepts(p.schema, value) }

func (p part) at(path ...string) part {
	for _, name := range path {
		value := p.object()[name]
		if array, _ := p.value.([]any); len(array) > 0 {
			value = array[0]
		}
		p = partOf(value, schemas.Member(p.flat, p.value, name), p.layout.Of(name))
	}
	return p
}

// names lists the members that an object has, and then those that it may have.
func (p part) names() []string {
	names := p.layout.Order(p.flat, p.object())
	if flat := p.flat; flat != nil {
		for _, name := range schemas.PropertyNames(flat) {
			if _, has := p.object()[name]; !has && !schemas.Response.Omits(flat.Properties[name].Value) {
				names = append(names, name)
			}
		}
	}
	return names
}

// with returns a copy that has another value at a path of members.
func (p part) with(path []string, value any) part {
	if len(path) == 0 {
		p.value = value
		return p
	}
	object := map[string]any{}
	maps.Copy(object, p.object())
	object[path[0]] = p.at(path[0]).with(path[1:], value).value
	p.value = object
	return p
}

// onePage returns a list's body without the promise of more pages, on which a client would loop for ever.
func (p part) onePage() part { return p.onePageAt(nil) }

func (p part) onePageAt(path []string) part {
	for name, value := range p.at(path...).object() {
		words := schemas.Words(name)
		if !slices.ContainsFunc(words, func(word string) bool { return slices.Contains(pagingWords, word) }) {
			if _, isObject := value.(map[string]any); isObject && len(path) == 0 {
				p = p.onePageAt([]string{name})
			}
			continue
		}
		without := maps.Clone(p.at(path...).object())
		delete(without, name)
		at := append(slices.Clip(path), name)
		edits := []part{p.with(path, without), p.with(at, nil), p.with(at, "")}
		if _, isFlag := value.(bool); isFlag {
			edits = []part{p.with(at, false)}
		}
		if i := slices.IndexFunc(edits, func(edit part) bool { return p.accepts(edit.value) }); i >= 0 {
			p = edits[i]
		}
	}
	return p
}

var (
	pagingWords   = []string{"more", "next", "cursor", "after", "continuation"}
	envelopeNames = []string{"data", "items", "result", "results"}
	// sideMembers are the members that stand beside what a body is about.
	sideMembers = []string{"error", "errors", "warnings", "links", "meta", "metadata", "included", "messages"}
)

// searchDepth is how many envelopes may stand around a thing.
const searchDepth = 2

// paths lists where in a body the thing might be, nearest first.
func (p part) paths(noun string) [][]string {
	paths := [][]string{nil}
	for i := 0; i < len(paths) && len(paths[i]) < searchDepth; i++ {
		at := p.at(paths[i]...)
		var steps []string
		if _, isArray := at.value.([]any); isArray {
			steps = []string{firstItem}
		} else if at.object() != nil {
			steps = at.names()
		}
		rank := func(name string) int {
			isNoun, isEnvelope := folded(singular(name)) == folded(noun), slices.Contains(envelopeNames, name)
			return slices.Index([]bool{isNoun, isEnvelope, true}, true)
		}
		slices.SortStableFunc(steps, func(a, b string) int { return rank(a) - rank(b) })
		for _, step := range steps {
			if rank(step) == 0 || !slices.Contains(sideMembers, strings.Trim(step, "_")) {
				paths = append(paths, append(slices.Clip(paths[i]), step))
			}
		}
	}
	return paths
}

// findThing returns the object that a body is about, and the name of its id. Without an id, it is the whole.
func (p *Plan) findThing(body part) (path []string, thing part, id string) {
	paths := body.paths(p.address.noun())
	for _, anyID := range []bool{false, true} {
		for _, path := range paths {
			if thing := body.at(path...); thing.object() != nil {
				if id := p.idName(thing, anyID); id != "" {
					return path, thing, id
				}
			}
		}
		if isEnvelope := len(body.object()) <= 3; !anyID && !isEnvelope {
			paths = paths[:1]
		}
	}
	if names := body.names(); len(body.object()) == 1 && body.at(names[0]).object() != nil {
		return names[:1], body.at(names[0]), ""
	}
	if body.object() == nil {
		return nil, part{}, ""
	}
	return nil, body, ""
}

// idName returns the member that identifies a thing. With anyID, that may be any id that the request does not give.
func (p *Plan) idName(thing part, anyID bool) string {
	names := slices.DeleteFunc(thing.names(), func(name string) bool {
		member := thing.at(name)
		kind := schemas.TypeFor(member.flat)
		return !schemas.NamesID(name) || member.object() != nil || kind == openapi3.TypeObject || kind == openapi3.TypeArray
	})
	for _, wanted := range []string{"id", p.itemVariable(), p.address.noun() + "id", "uuid", "sid", "guid", "gid"} {
		if i := slices.IndexFunc(names, func(name string) bool { return folded(name) == folded(wanted) }); i >= 0 {
			return names[i]
		}
	}
	if !anyID {
		return ""
	}
	given := schemas.Flatten(p.requestSchema(), nil)
	for _, name := range names {
		isGiven := slices.Contains(p.address.parents, name) || given != nil && given.Properties[name] != nil
		if !isGiven && !schemas.NamesTrace(name) {
			return name
		}
	}
	if isOpen(thing.flat) && len(thing.object()) == 0 {
		return "id"
	}
	return ""
}

func (p *Plan) findList(body part) ([]string, bool) {
	for _, path := range body.paths(p.address.noun()) {
		at := body.at(path...)
		_, isArray := at.value.([]any)
		item := at.at(firstItem)
		isArray = isArray || at.value == nil && schemas.TypeFor(at.flat) == openapi3.TypeArray
		mayBeObject := item.schema == nil || item.schema.IsEmpty() || schemas.TypeFor(item.flat) == openapi3.TypeObject
		if isArray && !slices.Contains(path, firstItem) && (item.object() != nil || item.value == nil && mayBeObject) {
			return path, true
		}
	}
	return nil, false
}

// itemVariable is the name by which paths know a thing of the plan's collection.
func (p *Plan) itemVariable() string {
	if reader := p.collection.reader; reader != nil {
		return reader.address.variable
	}
	return p.address.variable
}

func (p *Plan) requestSchema() *openapi3.Schema {
	if body := p.operation.OpenAPI.RequestBody; body != nil {
		return p.operation.BodySchema(slices.Min(slices.Collect(maps.Keys(body.Value.Content))))
	}
	return nil
}

func folded(name string) string { return strings.Join(schemas.Words(name), "") }
