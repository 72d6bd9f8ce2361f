// Package schemas works with JSON values and the schemas that describe them: it checks values, makes
// them up, and reads them from forms.
//
// A value is nil, a bool, a string, a [json.Number] (or a float64 or int), a []any or a map[string]any.
package schemas

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// orderKey is the extension in which a schema keeps the order of its properties.
const orderKey = "x-idemspec-order"

// AddProperty declares a member, after those that the schema has.
func AddProperty(schema *openapi3.Schema, name string, member *openapi3.SchemaRef) {
	if schema.Extensions == nil {
		schema.Extensions = map[string]any{}
	}
	if schema.Properties[name] == nil {
		order, _ := schema.Extensions[orderKey].([]string)
		schema.Extensions[orderKey] = append(order, name)
	}
	schema.WithPropertyRef(name, member)
}

// PropertyNames lists a schema's own properties as they were declared.
func PropertyNames(schema *openapi3.Schema) []string {
	if order, _ := schema.Extensions[orderKey].([]string); len(order) == len(schema.Properties) {
		return order
	}
	return slices.Sorted(maps.Keys(schema.Properties))
}

// A Layout is the order in which the members of a value were written. Nil knows no order.
type Layout struct {
	Names []string
	// Inner is by name, or by index for an array.
	Inner map[string]*Layout
}

// LayoutOf returns the layout of a JSON text.
func LayoutOf(text []byte) *Layout { return layoutOf(gjson.ParseBytes(text)) }

func layoutOf(value gjson.Result) *Layout {
	if value.Type != gjson.JSON {
		return nil
	}
	layout := &Layout{Inner: map[string]*Layout{}}
	for key, member := range value.ForEach {
		layout.Inner[key.String()] = layoutOf(member)
		if value.IsObject() {
			layout.Names = append(layout.Names, key.String())
		}
	}
	return layout
}

// Of returns the layout of a member or an item.
func (l *Layout) Of(name string) *Layout {
	if l == nil {
		return nil
	}
	return l.Inner[name]
}

// Order lists an object's members: as the layout has them, then as the schema does, then by name.
func (l *Layout) Order(schema *openapi3.Schema, object map[string]any) []string {
	var wanted []string
	if l != nil {
		wanted = l.Names
	}
	if schema != nil {
		wanted = slices.Concat(wanted, PropertyNames(Flatten(schema, object)))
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

// AppendJSON appends a value as compact JSON, in the order of its layout and schema. Both may be nil.
func AppendJSON(out []byte, value any, schema *openapi3.Schema, layout *Layout) []byte {
	switch value := value.(type) {
	case nil:
		return append(out, "null"...)
	case string:
		out, _ = jsontext.AppendQuote(out, value) // it has replaced the invalid UTF-8 that it reports
		return out
	case []any:
		out = append(out, '[')
		for i, item := range value {
			if i > 0 {
				out = append(out, ',')
			}
			index := strconv.Itoa(i)
			out = AppendJSON(out, item, declared(Flatten(schema, value), value, index), layout.Of(index))
		}
		return append(out, ']')
	case map[string]any:
		out = append(out, '{')
		schema = Flatten(schema, value)
		for i, name := range layout.Order(schema, value) {
			if i > 0 {
				out = append(out, ',')
			}
			out = append(AppendJSON(out, name, nil, nil), ':')
			out = AppendJSON(out, value[name], declared(schema, value, name), layout.Of(name))
		}
		return append(out, '}')
	}
	return append(out, Text(value)...)
}

// Text returns a string as it is, and any other value as JSON.
func Text(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return string(value)
	case bool:
		return strconv.FormatBool(value)
	case nil, []any, map[string]any:
		return string(AppendJSON(nil, value, nil, nil))
	}
	number, _ := floatOf(value)
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// IsJSON reports whether a media type, given without parameters, is written in JSON.
func IsJSON(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json") || strings.Contains(mediaType, "-json")
}

// ParseJSON reads one JSON value, with exact numbers.
func ParseJSON(text []byte) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	ok = json.Valid(text) && decoder.Decode(&value) == nil
	return value, ok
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
