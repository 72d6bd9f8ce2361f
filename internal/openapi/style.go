package openapi

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
)

// A Field is one name and value of a query or a form, not yet escaped.
type Field struct{ Name, Text string }

// kindOf returns the JSON type by which a value of this schema is written and read.
func kindOf(schema *openapi3.Schema) string { return schemas.TypeFor(schemas.Flatten(schema, nil)) }

// holdsJSON reports whether a parameter has a JSON media type in place of a style.
func holdsJSON(p *openapi3.Parameter) bool {
	for mediaType := range p.Content {
		return media.IsJSON(mediaType)
	}
	return false
}

// explodes reports whether each item or member is written by itself. A cookie has room for only one text.
func explodes(p *openapi3.Parameter) bool {
	method, err := p.SerializationMethod()
	return err == nil && p.In != openapi3.ParameterInCookie &&
		(method.Explode || p.Style == openapi3.SerializationDeepObject)
}

// prefixOf returns the text with which every value of a parameter starts.
func prefixOf(p *openapi3.Parameter, isObject bool) string {
	switch {
	case p.Style == openapi3.SerializationLabel:
		return "."
	case p.Style != openapi3.SerializationMatrix:
		return ""
	case isObject && explodes(p):
		return ";"
	}
	return ";" + p.Name + "="
}

func separatorOf(p *openapi3.Parameter, isObject bool) string {
	switch {
	case p.Style == openapi3.SerializationSpaceDelimited:
		return " "
	case p.Style == openapi3.SerializationPipeDelimited:
		return "|"
	case explodes(p):
		return cmp.Or(prefixOf(p, isObject), ",")
	}
	return ","
}

// Serialize writes a value as one text in its parameter's style, such as ".5", ";id=1,2" or "R,100,G,200".
func Serialize(p *openapi3.Parameter, value any, layout *schemas.Layout) string {
	if holdsJSON(p) {
		return string(schemas.AppendJSON(nil, value, p.Schema.Value, layout))
	}
	var texts []string
	object, isObject := nonEmpty(p.Name, value, p.Schema.Value).(map[string]any)
	for _, name := range layout.Order(p.Schema.Value, object) {
		if explodes(p) {
			texts = append(texts, name+"="+schemas.Text(object[name]))
		} else {
			texts = append(texts, name, schemas.Text(object[name]))
		}
	}
	array, _ := nonEmpty(p.Name, value, p.Schema.Value).([]any)
	for _, item := range array {
		texts = append(texts, schemas.Text(item))
	}
	if !schemas.IsNested(value) {
		texts = []string{schemas.Text(value)}
	}
	return prefixOf(p, isObject) + strings.Join(texts, separatorOf(p, isObject))
}

// Fields writes the value of a query parameter, or of a member of a form.
func Fields(p *openapi3.Parameter, value any, layout *schemas.Layout) (fields []Field) {
	if holdsJSON(p) || !explodes(p) {
		return []Field{{p.Name, Serialize(p, value, layout)}}
	}
	schema, isDeep := p.Schema.Value, p.Style == openapi3.SerializationDeepObject
	object, _ := nonEmpty(p.Name, value, schema).(map[string]any)
	if isDeep || len(object) == 0 {
		return bracketed(p.Name, value, schema, layout, !isDeep)
	}
	for _, name := range layout.Order(schema, object) {
		member := schemas.Member(schema, object, name)
		fields = append(fields, bracketed(name, object[name], member, layout.Of(name), true)...)
	}
	return fields
}

// bracketed writes a value as a[b][0]=c. With repeats, an array of plain values is a=1&a=2.
func bracketed(name string, value any, schema *openapi3.Schema, layout *schemas.Layout, repeats bool) (fields []Field) {
	value = nonEmpty(name, value, schema)
	schema = schemas.Flatten(schema, value)
	addMember := func(key string, member any) {
		inner := bracketed(name+"["+key+"]", member, schemas.Member(schema, value, key), layout.Of(key), false)
		fields = append(fields, inner...)
	}
	switch value := value.(type) {
	case nil:
		return []Field{{name, ""}}
	case map[string]any:
		for _, key := range layout.Order(schema, value) {
			addMember(key, value[key])
		}
	case []any:
		for i, item := range value {
			if repeats && !schemas.IsNested(item) || strings.HasSuffix(name, "[]") {
				fields = append(fields, Field{name, schemas.Text(item)})
			} else {
				addMember(strconv.Itoa(i), item)
			}
		}
	}
	if fields == nil {
		return []Field{{name, schemas.Text(value)}}
	}
	return fields
}

// nonEmpty gives a member to an empty object or array, which no style can write, if its schema allows one.
func nonEmpty(name string, value any, schema *openapi3.Schema) any {
	const deepest = 8 // ends a cycle
	if !schemas.IsNested(value) || schemas.HasParts(value) || strings.Count(name, "[") >= deepest {
		return value
	}
	if filled, _ := schemas.Request.Invent(schemas.Flatten(schema, value), name, 1); schemas.HasParts(filled) {
		return filled
	}
	return value
}

var keepSeparators = strings.NewReplacer("%2C", ",", "%3B", ";")

// FillPath returns a path, escaped, with values in place of its variables. A value that lacks the prefix of its
// style, as one from a user does, gets it.
func FillPath(path string, parameters openapi3.Parameters, values map[string]string) string {
	return pathVariable.ReplaceAllStringFunc(path, func(variable string) string {
		name := strings.Trim(variable, "{}")
		p, text := parameters.GetByInAndName(openapi3.ParameterInPath, name), values[name]
		if p == nil {
			return url.PathEscape(text)
		}
		kind := kindOf(p.Schema.Value)
		prefix := prefixOf(p, kind == openapi3.TypeObject)
		text = url.PathEscape(strings.TrimPrefix(text, prefix))
		if schemas.IsCompound(kind) && !holdsJSON(p) {
			text = keepSeparators.Replace(text)
		}
		return prefix + text
	})
}
