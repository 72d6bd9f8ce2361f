package schemas

import (
	"maps"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"
)

// How well a field serves to make one request differ from another, without harm.
const (
	useless = iota
	aChoice
	anyText
	freeText
)

// changeableDepth is how far down such a field is looked for.
const changeableDepth = 3

// WithChangeable returns a request that has a field that is safe to change, such as an amount or a
// description. If it has none, the best optional one is added. The field with the dotted name key does not count.
func WithChangeable(schema *openapi3.Schema, request any, key string) any {
	best := changeable{key: key, root: schema, result: request, side: Request}
	// A request that is valid by the letter stays so.
	if strict := (Side{}); strict.Accepts(schema, request) {
		best.side = strict
	}
	best.present(schema, request, "", "")
	if best.rank < freeText {
		best.absent(schema, request, 0, func(value any) any { return value })
	}
	return best.result
}

type changeable struct {
	key         string
	root        *openapi3.Schema
	result      any
	side        Side
	rank, tried int
}

// present ranks the fields that a value has.
func (c *changeable) present(schema *openapi3.Schema, value any, path, name string) {
	schema = Flatten(schema, value)
	switch value := value.(type) {
	case map[string]any:
		for inner, member := range value {
			c.present(Member(schema, value, inner), member, path+"."+inner, inner)
		}
	case []any:
		for i, item := range value {
			c.present(Member(schema, value, strconv.Itoa(i)), item, path, name)
		}
	default:
		if path != "."+c.key {
			c.rank = max(c.rank, suitability(schema, name))
		}
	}
}

// absent tries the fields that a value might have. Within makes the whole request of a replacement for the value.
func (c *changeable) absent(schema *openapi3.Schema, value any, depth int, within func(any) any) {
	flat := Flatten(schema, value)
	if c.tried++; flat == nil || depth > changeableDepth || c.tried > maxInvented/100 {
		return
	}
	if array, isArray := value.([]any); isArray && len(array) > 0 {
		c.absent(itemAt(flat, 0), array[0], depth, func(item any) any { return within(append([]any{item}, array[1:]...)) })
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		return
	}
	with := func(name string, member any) any {
		edited := maps.Clone(object)
		edited[name] = member
		return within(edited)
	}
	names := c.candidates(flat, depth == 0)
	for _, name := range names {
		member := declared(flat, object, name)
		if _, has := object[name]; !has && suitability(Flatten(member, nil), name) > c.rank {
			if made, ok := Request.Invent(member, name, 0); ok && c.side.Accepts(c.root, with(name, made)) {
				c.result, c.rank = with(name, made), suitability(Flatten(member, nil), name)
			}
		}
	}
	for _, name := range names {
		member := declared(flat, object, name)
		inner, has := object[name]
		if c.rank == freeText || !has && c.rank == anyText && name != "metadata" {
			continue
		}
		if !has {
			inner, _ = Request.Invent(member, name, 0)
		}
		c.absent(member, inner, depth+1, func(replaced any) any { return with(name, replaced) })
	}
}

// candidates lists the members that a request might add. An object of free names gets a note.
func (c *changeable) candidates(flat *openapi3.Schema, isTop bool) []string {
	if len(flat.Properties) == 0 && !isClosed(flat.AdditionalProperties) && (isTop || statesRest(flat)) {
		return []string{"note"}
	}
	return slices.DeleteFunc(slices.Clone(PropertyNames(flat)), func(name string) bool {
		member := Flatten(flat.Properties[name].Value, nil)
		return member.ReadOnly || member.Deprecated || isTop && name == c.key
	})
}

func suitability(flat *openapi3.Schema, name string) int {
	if flat == nil {
		flat = &openapi3.Schema{}
	}
	switch kind := TypeFor(flat); {
	case NamesID(name), flat.Format == "uuid", len(flat.Enum) == 1, IsCompound(kind):
		return useless
	case len(flat.Enum) > 0, kind == openapi3.TypeBoolean:
		return aChoice
	case EndsIn(name, "amount", "quantity", "qty", "description", "note", "notes", "memo", "comment",
		"message", "text", "subject", "title", "name", "label", "reason"):
		return freeText
	case kind != openapi3.TypeString || flat.Format != "" || meaningOf(name) != "":
		return anyText
	}
	return aChoice // text of unknown meaning may well name something
}
