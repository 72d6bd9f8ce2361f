// Package schemas works with JSON values and the schemas that describe them: it has kin-openapi check values, makes
// them up, and reads them from forms.
//
// A value is nil, a bool, a string, a [json.Number] (or a float64 or int), a []any or a map[string]any.
package schemas

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
)

// A Layout is a value as it was written, which gives the order of its members. Nil knows no order.
type Layout media.Node

// LayoutOf returns the layout of a JSON text.
func LayoutOf(text []byte) *Layout {
	node, _ := media.ReadJSON(text, media.JSONOptions{Lenient: true}) // what is no JSON has no order
	return (*Layout)(node)
}

// Of returns the layout of a member, or of the item whose index is name.
func (l *Layout) Of(name string) *Layout {
	if l != nil && l.Kind == media.Array {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(l.Children) {
			return (*Layout)(l.Children[i])
		}
	}
	return (*Layout)((*media.Node)(l).Member(name))
}

// Order lists an object's members: as the layout has them, then as the schema does, then by name.
func (l *Layout) Order(schema *openapi3.Schema, object map[string]any) []string {
	var wanted []string
	for _, member := range (*media.Node)(l).Members() {
		wanted = append(wanted, member.Name)
	}
	if schema != nil {
		wanted = append(wanted, PropertyNames(Flatten(schema, object))...)
	}
	left := maps.Clone(object)
	names := make([]string, 0, len(object))
	for _, name := range wanted {
		if _, has := left[name]; has {
			names = append(names, name)
			delete(left, name)
		}
	}
	return append(names, slices.Sorted(maps.Keys(left))...)
}

// AppendJSON appends a value as compact JSON, in the order of its layout and schema. Both may be nil. A
// [json.RawMessage] in it is written as it is.
func AppendJSON(out []byte, value any, schema *openapi3.Schema, layout *Layout) []byte {
	if text, isText := value.(string); isText {
		return (&media.Node{Kind: media.String, Text: text}).AppendJSON(out)
	}
	if !IsNested(value) && value != nil {
		return append(out, Text(value)...)
	}
	node := ordered(value, schema, layout)
	return node.AppendJSON(out)
}

func ordered(value any, schema *openapi3.Schema, layout *Layout) (node media.Node) {
	add := func(name string, member any) {
		child := ordered(member, declared(schema, value, name), layout.Of(name))
		child.Name = name
		node.Children = append(node.Children, &child)
	}
	switch value := value.(type) {
	case nil:
	case string:
		node.Kind, node.Text = media.String, value
	case bool:
		node.Kind, node.Text = media.Bool, Text(value)
	case []any:
		node.Kind, schema = media.Array, Flatten(schema, value)
		for i, item := range value {
			add(strconv.Itoa(i), item)
		}
	case map[string]any:
		node.Kind, schema = media.Object, Flatten(schema, value)
		for _, name := range layout.Order(schema, value) {
			add(name, value[name])
		}
	default:
		node.Kind, node.Text = media.Number, Text(value)
	}
	return node
}

// JSONText returns a value as compact JSON.
func JSONText(value any) string { return string(AppendJSON(nil, value, nil, nil)) }

// Text returns a string as it is, and any other value as JSON.
func Text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return string(value)
	case json.RawMessage:
		return string(value)
	case bool:
		return strconv.FormatBool(value)
	case nil, []any, map[string]any:
		return JSONText(value)
	}
	number, _ := floatOf(value)
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// ParseJSON reads one JSON value, with exact numbers.
func ParseJSON(text []byte) (value any, ok bool) {
	value, err := media.ReadValue(text, media.JSONOptions{Lenient: true})
	return value, err == nil
}

// IsNested reports whether a value is an object or an array.
func IsNested(value any) bool { return IsCompound(typeOf(value)) }

// HasParts reports whether a value has a member or an item.
func HasParts(value any) bool {
	object, _ := value.(map[string]any)
	array, _ := value.([]any)
	return len(object)+len(array) > 0
}

// WithMember returns a copy of an object that has a member at a path, or lacks it if that member is nil.
func WithMember(value any, path []string, member any) any {
	object, isObject := value.(map[string]any)
	if !isObject && value != nil {
		return value
	}
	edited := map[string]any{}
	maps.Copy(edited, object)
	if len(path) > 1 {
		member = WithMember(object[path[0]], path[1:], member)
	}
	edited[path[0]] = member
	if member == nil {
		delete(edited, path[0])
	}
	return edited
}

func typeOf(value any) string {
	switch value.(type) {
	case nil:
		return openapi3.TypeNull
	case bool:
		return openapi3.TypeBoolean
	case string:
		return openapi3.TypeString
	case []any:
		return openapi3.TypeArray
	case map[string]any:
		return openapi3.TypeObject
	}
	return openapi3.TypeNumber
}

// IsNumber reports whether a text is a JSON number.
func IsNumber(text string) bool {
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	return text != "" && (text[0] == '-' || isDigit(text[0])) && isDigit(text[len(text)-1]) && json.Valid([]byte(text))
}

func floatOf(value any) (float64, bool) {
	switch value := value.(type) {
	case json.Number:
		number, _ := value.Float64() // beyond its range this is infinite, which compares as it should
		return number, true
	case float64:
		return value, true
	case int:
		return float64(value), true
	case int64:
		return float64(value), true
	}
	return 0, false
}

// Equal reports whether two values are the same JSON. The spelling of a number does not matter.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case nil, string, bool:
		return a == b
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	}
	x, _ := floatOf(a)
	y, ok := floatOf(b)
	return ok && x == y
}

func contains(values []any, value any) bool {
	return slices.ContainsFunc(values, func(other any) bool { return Equal(other, value) })
}
