package spec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/oasread"
	"github.com/idemspec/idemspec/internal/schemas"
)

// sampleBoundary is fixed, so that a sample is the same in every run.
const sampleBoundary = "idemspec-sample-boundary"

func isStructured(mediaType string) bool {
	return schemas.IsJSON(mediaType) || mediaType == oasread.Form || mediaType == oasread.Multipart
}

func encodeBody(mediaType string, media *openapi3.MediaType, value any, layout *schemas.Layout) (contentType string, body []byte, err error) {
	schema := schemas.Flatten(schemaOf(media), value)
	object, isObject := value.(map[string]any)
	text, isText := value.(string)
	switch {
	case schemas.IsJSON(mediaType):
		return mediaType, schemas.AppendJSON(nil, value, schema, layout), nil
	case isObject && mediaType == oasread.Multipart:
		return encodeMultipart(media, object, layout)
	case isObject && mediaType == oasread.Form:
		var pairs []string
		for _, name := range layout.Order(schema, object) {
			encoding := cmp.Or(media.Encoding[name], &openapi3.Encoding{})
			style := formStyle{repeats: encoding.Style != openapi3.SerializationDeepObject, add: func(name, text string) {
				pairs = append(pairs, bracketsKept.Replace(url.QueryEscape(name))+"="+url.QueryEscape(text))
			}}
			style.write(name, object[name], schemas.Member(schema, object, name), layout.Of(name))
		}
		return mediaType, []byte(strings.Join(pairs, "&")), nil
	case isStructured(mediaType):
		return "", nil, errors.New("only an object can be written as a form")
	case isText:
		return mediaType, []byte(text), nil
	case strings.HasSuffix(mediaType, "xml"):
		return mediaType, schemas.XML(value, schema), nil
	}
	return mediaType, schemas.AppendJSON(nil, value, schema, layout), nil
}

var bracketsKept = strings.NewReplacer("%5B", "[", "%5D", "]")

// A formStyle writes a value as fields with brackets: a[b][0]=c.
type formStyle struct {
	// repeats writes an array of plain values as a=1&a=2.
	repeats bool
	add     func(name, text string)
}

func (f formStyle) write(name string, value any, schema *openapi3.Schema, layout *schemas.Layout) {
	schema = schemas.Flatten(schema, value)
	switch value := value.(type) {
	case nil:
		f.add(name, "")
	case map[string]any:
		if len(value) == 0 {
			f.addEmpty(name, value, schema)
		}
		for _, member := range layout.Order(schema, value) {
			f.write(name+"["+member+"]", value[member], schemas.Member(schema, value, member), layout.Of(member))
		}
	case []any:
		if len(value) == 0 {
			f.addEmpty(name, value, schema)
		}
		for i, item := range value {
			index := strconv.Itoa(i)
			if f.repeats && !isNested(item) && !strings.Contains(name, "[") || strings.HasSuffix(name, "[]") {
				f.add(name, schemas.Text(item))
			} else {
				f.write(name+"["+index+"]", item, schemas.Member(schema, value, index), layout.Of(index))
			}
		}
	default:
		f.add(name, schemas.Text(value))
	}
}

// addEmpty writes an empty object or array, for which brackets have no spelling: with a member if it may have one.
func (f formStyle) addEmpty(name string, empty any, schema *openapi3.Schema) {
	const deepest = 8 // ends a cycle
	if filled, _ := Invent(schema, name, 1); isNested(filled) && len(schemas.Text(filled)) > len("{}") && strings.Count(name, "[") < deepest {
		f.write(name, filled, schema, nil)
		return
	}
	f.add(name, schemas.Text(empty))
}

func isNested(value any) bool {
	_, isObject := value.(map[string]any)
	_, isArray := value.([]any)
	return isObject || isArray
}

func encodeMultipart(media *openapi3.MediaType, object map[string]any, layout *schemas.Layout) (string, []byte, error) {
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	if err := writer.SetBoundary(sampleBoundary); err != nil {
		return "", nil, err
	}
	for _, name := range layout.Order(schemaOf(media), object) {
		schema, values := Member(schemaOf(media), object, name), []any{object[name]}
		if array, isArray := object[name].([]any); isArray && len(array) > 0 && !isNested(array[0]) {
			schema, values = Member(schema, array, "0"), array
		}
		for _, value := range values {
			part, err := writer.CreatePart(partHeader(name, value, schema, media.Encoding[name]))
			if err != nil {
				return "", nil, err
			}
			content := []byte(schemas.Text(value))
			if isNested(value) {
				content = schemas.AppendJSON(nil, value, schema, layout.Of(name))
			}
			if _, err := part.Write(content); err != nil {
				return "", nil, err
			}
		}
	}
	err := writer.Close()
	return writer.FormDataContentType(), body.Bytes(), err
}

func partHeader(name string, value any, schema *openapi3.Schema, encoding *openapi3.Encoding) textproto.MIMEHeader {
	name = oasread.Printable(name)
	header := textproto.MIMEHeader{"Content-Disposition": {fmt.Sprintf("form-data; name=%q", name)}}
	if schema != nil && schema.Format == "binary" {
		stated, _, _ := strings.Cut(cmp.Or(encoding, &openapi3.Encoding{}).ContentType, ",")
		mediaType := oasread.Printable(cmp.Or(stated, schema.ContentMediaType, "application/octet-stream"))
		header.Set("Content-Disposition", multipart.FileContentDisposition(name, "example.txt"))
		header.Set("Content-Type", concrete(mediaType, &openapi3.MediaType{Schema: schema.NewRef()}))
	} else if isNested(value) {
		header.Set("Content-Type", oasread.JSON)
	}
	return header
}
