package schemas

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// FirstItem is the step of a path that goes into an array.
const FirstItem = "0"

// A Part is a piece of a response's body, with its schema and the order of its members. Each field may be nil.
type Part struct {
	Value        any
	Schema, Flat *openapi3.Schema
	Layout       *Layout
}

// PartOf returns a value as a part.
func PartOf(value any, schema *openapi3.Schema, layout *Layout) Part {
	return Part{value, schema, Flatten(schema, value), layout}
}

// ParsePart returns JSON text as a part.
func ParsePart(text []byte, schema *openapi3.Schema) Part {
	value, _ := ParseJSON(text)
	return PartOf(value, schema, LayoutOf(text))
}

// JSON returns the part as text.
func (p Part) JSON() []byte { return AppendJSON(nil, p.Value, p.Flat, p.Layout) }

// Object returns the members of an object, and nil for any other value.
func (p Part) Object() map[string]any {
	object, _ := p.Value.(map[string]any)
	return object
}

// Type is that of the value, or else the one that the schema asks for.
func (p Part) Type() string {
	if p.Value != nil {
		return typeOf(p.Value)
	}
	return TypeFor(p.Flat)
}

// Accepts reports whether another value could stand in this one's place.
func (p Part) Accepts(value any) bool { return Response.Accepts(p.Schema, value) }

// FromText returns what a parameter's text stands for here. Without a schema it goes by the type of the value.
func (p Part) FromText(text string) any {
	if p.Schema == nil && p.Type() == openapi3.TypeNumber && IsNumber(text) {
		return json.Number(text)
	}
	return FromText(p.Schema, text)
}

// Requires reports whether an object must have a member.
func (p Part) Requires(name string) bool {
	return p.Flat != nil && slices.Contains(p.Flat.Required, name)
}

// At returns the part at a path of members and [FirstItem]s.
func (p Part) At(path ...string) Part {
	for _, name := range path {
		value := p.Object()[name]
		if array, _ := p.Value.([]any); len(array) > 0 {
			value = array[0]
		}
		p = PartOf(value, Member(p.Flat, p.Value, name), p.Layout.Of(name))
	}
	return p
}

// Names lists the members that an object has, and then those that it may have.
func (p Part) Names() []string {
	names := p.Layout.Order(p.Flat, p.Object())
	if flat := p.Flat; flat != nil {
		for _, name := range PropertyNames(flat) {
			if _, has := p.Object()[name]; !has && !Response.Omits(flat.Properties[name].Value) {
				names = append(names, name)
			}
		}
	}
	return names
}

// Find returns the first of [Part.Names] that is one of these but for case and separators, or "".
func (p Part) Find(wanted ...string) string {
	names := p.Names()
	for _, want := range wanted {
		if i := slices.IndexFunc(names, func(name string) bool { return Folded(name) == Folded(want) }); i >= 0 {
			return names[i]
		}
	}
	return ""
}

// With returns a copy that has another value at a path of members.
func (p Part) With(path []string, value any) Part {
	if len(path) == 0 {
		p.Value = value
		return p
	}
	object := map[string]any{}
	maps.Copy(object, p.Object())
	object[path[0]] = p.At(path[0]).With(path[1:], value).Value
	p.Value = object
	return p
}
