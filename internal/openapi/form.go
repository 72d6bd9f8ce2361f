package openapi

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
)

// SchemaOf returns the schema of a body, or nil.
func SchemaOf(body *openapi3.MediaType) *openapi3.Schema {
	if body == nil || body.Schema == nil {
		return nil
	}
	return body.Schema.Value
}

// asParameter describes a member of a form as the query parameter that is written in the same way. It returns nil
// if the document states no encoding for the member, which is then written with brackets.
func asParameter(body *openapi3.MediaType, object map[string]any, name string) *openapi3.Parameter {
	encoding := cmp.Or(body.Encoding[name], &openapi3.Encoding{})
	isStyled := encoding.Style != "" || encoding.Explode != nil
	if !isStyled && !media.IsJSON(statedType(encoding)) {
		return nil
	}
	schema := cmp.Or(schemas.Member(SchemaOf(body), object, name), &openapi3.Schema{})
	p := openapi3.NewQueryParameter(name).WithSchema(schema)
	p.Style, p.Explode = encoding.Style, encoding.Explode
	if !isStyled {
		p.Content = openapi3.Content{media.JSON: nil}
	}
	return p
}

// statedType returns the first of the media types that an encoding lists.
func statedType(encoding *openapi3.Encoding) string {
	first, _, _ := strings.Cut(cmp.Or(encoding, &openapi3.Encoding{}).ContentType, ",")
	return media.Bare(Printable(first))
}

// DecodeForm turns the fields of a form into a JSON object, with the types that the body's schema gives them.
// Body may be nil.
func DecodeForm(body *openapi3.MediaType, fields url.Values) (map[string]any, error) {
	if body == nil {
		return schemas.FromForm(nil, fields)
	}
	var styled []string
	for name, encoding := range body.Encoding {
		if encoding.Style != openapi3.SerializationDeepObject { // brackets are how every form is read
			styled = append(styled, name)
		}
	}
	schema := SchemaOf(body)
	slices.Sort(styled)
	if styled != nil {
		fields = maps.Clone(fields)
	}
	for _, name := range styled {
		if p := asParameter(body, nil, name); p != nil {
			toBrackets(p, fields, schemas.Flatten(schema, nil))
		}
	}
	return schemas.FromForm(schema, fields)
}

// toBrackets rewrites the fields of one member of a form from their style into that which [schemas.FromForm] reads.
func toBrackets(p *openapi3.Parameter, fields url.Values, form *openapi3.Schema) {
	switch texts := fields[p.Name]; {
	case texts == nil:
		members := membersAmong(p, fields, func(name string) bool { return form == nil || form.Properties[name] != nil })
		for name := range members {
			delete(fields, strings.Replace(strings.TrimPrefix(name, p.Name+"["), "]", "", 1))
		}
		maps.Copy(fields, members)
	case holdsJSON(p):
		// Of all JSON values, only a string is written in another way in a form.
		value, _ := schemas.ParseJSON([]byte(texts[0]))
		if text, isText := value.(string); isText && len(texts) == 1 {
			fields.Set(p.Name, text)
		}
	default:
		parts, _ := split(p, texts) // it fails only for the styles of a path
		delete(fields, p.Name)
		maps.Copy(fields, parts)
	}
}

// IsJSONField reports whether a part of a multipart body stands for JSON that the schema describes, and not for a
// file. A browser gives a file name to every part that it makes from a Blob.
func IsJSONField(body *openapi3.MediaType, part media.Part) bool {
	member := schemas.Flatten(schemas.Member(SchemaOf(body), nil, part.Name), nil)
	if schemas.TypeFor(member) == openapi3.TypeArray {
		member = schemas.Member(member, []any{}, "0")
	}
	return kindOf(member) != openapi3.TypeString
}

var keepBrackets = strings.NewReplacer("%5B", "[", "%5D", "]")

// EncodeForm writes an object as a form, with each member in the encoding that the body states for it.
func EncodeForm(body *openapi3.MediaType, object map[string]any, layout *schemas.Layout) []byte {
	var pairs []string
	for _, name := range layout.Order(SchemaOf(body), object) {
		var fields []Field
		p := asParameter(body, object, name)
		if p != nil {
			fields = Fields(p, object[name], layout.Of(name))
		} else {
			fields = bracketed(name, object[name], schemas.Member(SchemaOf(body), object, name), layout.Of(name), true)
		}
		for _, field := range fields {
			text := url.QueryEscape(field.Text)
			if p != nil && !explodes(p) {
				text = strings.ReplaceAll(text, "%2C", ",")
			}
			pairs = append(pairs, keepBrackets.Replace(url.QueryEscape(field.Name))+"="+text)
		}
	}
	return []byte(strings.Join(pairs, "&"))
}

// Parts returns an object as the parts of a multipart body. An array of plain values has a part for each.
func Parts(body *openapi3.MediaType, object map[string]any, layout *schemas.Layout) (parts []media.Part) {
	for _, name := range layout.Order(SchemaOf(body), object) {
		schema, values := schemas.FlatMember(SchemaOf(body), object, name), []any{object[name]}
		if array, isArray := object[name].([]any); isArray && len(array) > 0 && !schemas.IsNested(array[0]) {
			schema, values = schemas.FlatMember(schema, array, "0"), array
		}
		for _, value := range values {
			part, mediaType := media.Part{Name: name, Content: []byte(schemas.Text(value))}, statedType(body.Encoding[name])
			switch {
			case schema != nil && schema.Format == "binary":
				part.IsFile, part.FileName = true, "example.txt"
				mediaType = Concrete(cmp.Or(mediaType, Printable(schema.ContentMediaType), media.Bytes), schema)
			case schemas.IsNested(value) || media.IsJSON(mediaType):
				part.Content = schemas.AppendJSON(nil, value, schema, layout.Of(name))
				if !media.IsJSON(mediaType) {
					mediaType = media.JSON
				}
			case strings.Contains(mediaType, "*"):
				mediaType = ""
			}
			part.Header = media.ContentType(mediaType)
			parts = append(parts, part)
		}
	}
	return parts
}

// Concrete picks a media type from a range such as "*/*". The schema may be nil.
func Concrete(mediaType string, schema *openapi3.Schema) string {
	switch {
	case !strings.Contains(mediaType, "*") && strings.Contains(mediaType, "/"):
		return mediaType
	case strings.HasPrefix(mediaType, "text/"):
		return "text/plain"
	case strings.HasPrefix(mediaType, "image/"):
		return "image/png"
	case strings.HasPrefix(mediaType, "multipart/"):
		return media.Multipart
	case schema != nil && schema.Format == "binary":
		return media.Bytes
	}
	return media.JSON
}
