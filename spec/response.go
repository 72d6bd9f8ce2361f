package spec

import (
	"cmp"
	"maps"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
)

// A Response is what a document says of one answer, in the media type that a mock would give.
type Response struct {
	// ContentType is empty if the document names no body.
	ContentType string
	Schema      *openapi3.Schema
	// Example is the first valid one, or else the first with its invalid members corrected. It is nil if there is none.
	Example []byte
	Headers openapi3.Headers
	// MediaTypes lists all that the answer is declared in, JSON first. Examples has the names of those in this one.
	MediaTypes, Examples []string
}

// Response returns the answer that is declared for a status, for its range, or by default.
func (o *Operation) Response(status int) (Response, bool) { return o.ResponseAs(status, "", "") }

// ResponseAs is [Operation.Response] in one of its MediaTypes, and with one of its Examples. Either may be empty.
func (o *Operation) ResponseAs(status int, mediaType, example string) (Response, bool) {
	declared := cmp.Or(o.OpenAPI.Responses.Status(status), o.OpenAPI.Responses.Default())
	if declared == nil {
		return Response{}, false
	}
	response, content := Response{Headers: declared.Value.Headers}, declared.Value.Content
	if len(content) == 0 {
		return response, true
	}
	response.MediaTypes = slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(content))), byPreference)
	if content[mediaType] == nil {
		mediaType = response.MediaTypes[0]
	}
	body := content[mediaType]
	response.Schema, response.Examples = openapi.SchemaOf(body), slices.Sorted(maps.Keys(body.Examples))
	response.ContentType = openapi.Concrete(mediaType, response.Schema)
	examples := o.document.Examples[body]
	if i := slices.IndexFunc(examples, func(other openapi.Example) bool { return other.Name == example }); i >= 0 {
		examples = examples[i : i+1]
	}
	response.Example = exampleBody(response, examples)
	return response, true
}

func exampleBody(response Response, examples []openapi.Example) []byte {
	if !media.IsJSON(response.ContentType) {
		for _, example := range examples {
			if text, isText := example.Value.(string); isText {
				return []byte(text)
			}
		}
		return nil
	}
	var repaired []byte
	for _, example := range examples {
		example = unwrapped(example, response.Schema)
		if schemas.Response.Accepts(response.Schema, example.Value) {
			return schemas.AppendJSON(nil, example.Value, response.Schema, example.Layout)
		}
		if repaired != nil {
			continue
		}
		if value, ok := schemas.Response.Repair(response.Schema, example.Value); ok {
			repaired = schemas.AppendJSON(nil, value, response.Schema, example.Layout)
		}
	}
	return repaired
}

// unwrapped returns the value that an example's author meant. Some write JSON as a string, and some
// put the value inside an object of their tool's: {"value": …}, {"request_body": …}.
func unwrapped(example openapi.Example, schema *openapi3.Schema) openapi.Example {
	flat := schemas.Flatten(schema, example.Value)
	if text, isText := example.Value.(string); isText && (flat == nil || schemas.TypeFor(flat) != openapi3.TypeString) {
		if value, ok := schemas.ParseJSON([]byte(text)); ok && schemas.IsNested(value) {
			example.Value, example.Layout = value, schemas.LayoutOf([]byte(text))
		}
	}
	if schemas.HasOnlyUnknownMembers(flat, example.Value) {
		object, _ := example.Value.(map[string]any)
		for _, name := range example.Layout.Order(nil, object) {
			if inner, _ := object[name].(map[string]any); len(inner) > 0 && !schemas.HasOnlyUnknownMembers(flat, inner) {
				example.Value, example.Layout = inner, example.Layout.Of(name)
				break
			}
		}
	}
	return example
}
