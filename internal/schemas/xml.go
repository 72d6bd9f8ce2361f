package schemas

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"
)

// XML returns a value as an XML document, with the names, attributes and wrappers that its schema asks for.
func XML(value any, schema *openapi3.Schema) []byte {
	var out bytes.Buffer
	writeElement(&out, cmp.Or(xmlOf(schema, value).Name, "root"), value, schema)
	return out.Bytes()
}

func xmlOf(schema *openapi3.Schema, value any) openapi3.XML {
	if flat := Flatten(schema, value); flat != nil && flat.XML != nil {
		return *flat.XML
	}
	return openapi3.XML{}
}

func writeElement(out *bytes.Buffer, name string, value any, schema *openapi3.Schema) {
	schema = Flatten(schema, value)
	out.WriteString("<" + name)
	var content bytes.Buffer
	switch value := value.(type) {
	case nil:
	case []any:
		writeItems(&content, name, value, schema)
	case map[string]any:
		for _, member := range (*Layout)(nil).Order(schema, value) {
			inner := Member(schema, value, member)
			style := xmlOf(inner, value[member])
			tag := cmp.Or(style.Name, member)
			switch items, isArray := value[member].([]any); {
			case style.Attribute:
				out.WriteString(" " + tag + `="`)
				_ = xml.EscapeText(out, []byte(Text(value[member]))) // a buffer takes everything
				out.WriteByte('"')
			case isArray && !style.Wrapped:
				writeItems(&content, member, items, inner)
			default:
				writeElement(&content, tag, value[member], inner)
			}
		}
	default:
		_ = xml.EscapeText(&content, []byte(Text(value)))
	}
	out.WriteString(">" + content.String() + "</" + name + ">")
}

func writeItems(out *bytes.Buffer, name string, items []any, schema *openapi3.Schema) {
	for i, item := range items {
		inner := Member(schema, items, strconv.Itoa(i))
		writeElement(out, cmp.Or(xmlOf(inner, item).Name, name), item, inner)
	}
}
