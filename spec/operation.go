package spec

import (
	"fmt"
	"maps"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/openapi"
)

// An Operation is one method on one path of a [Document].
type Operation struct {
	// ID is the operationId, or else the method and path. No two operations share one.
	ID, Method, Path string
	// BasePaths are the paths of its servers, such as "/v2". The root is not among them.
	BasePaths []string
	// Contract is nil if the operation takes no key.
	Contract *Contract
	OpenAPI  *openapi3.Operation
	// Parameters include those of the path, and one for each of its variables. Each has a schema.
	Parameters openapi3.Parameters
	// Security lists the ways to authenticate, each with all the schemes that it needs.
	// With no way, or with an empty one, a caller needs no credentials.
	Security [][]*openapi3.SecurityScheme

	document *openapi.Document
	source   *openapi.Operation
}

func newOperation(document *openapi.Document, source *openapi.Operation) *Operation {
	o := &Operation{
		ID: source.ID, Method: source.Method, Path: source.Path, OpenAPI: source.OpenAPI,
		BasePaths: source.BasePaths, Parameters: source.OpenAPI.Parameters, document: document, source: source,
	}
	for _, way := range *o.OpenAPI.Security {
		var schemes []*openapi3.SecurityScheme
		for _, name := range slices.Sorted(maps.Keys(way)) {
			if scheme := document.OpenAPI.Components.SecuritySchemes[name]; scheme != nil && scheme.Value.Type != "" {
				schemes = append(schemes, scheme.Value)
			} else {
				o.warn("security", "the security scheme %q is not defined, and is not enforced", name)
			}
		}
		o.Security = append(o.Security, schemes)
	}
	return o
}

func (o *Operation) warn(kind, format string, args ...any) {
	o.document.Warnings.Add(kind, o.source.Place+": "+o.ID+": "+fmt.Sprintf(format, args...))
}

// BodySchema returns the schema of a request body of that media type, or nil if there is none.
func (o *Operation) BodySchema(mediaType string) *openapi3.Schema {
	if o == nil || o.OpenAPI.RequestBody == nil {
		return nil
	}
	return openapi.SchemaOf(o.OpenAPI.RequestBody.Value.Content.Get(media.Bare(mediaType)))
}

// body returns the form of request that samples take: JSON if it is offered, else a form, else the first.
func (o *Operation) body() (mediaType string, body *openapi3.MediaType) {
	if o.OpenAPI.RequestBody == nil {
		return "", nil
	}
	request := o.OpenAPI.RequestBody.Value
	mediaType = slices.MinFunc(o.document.MediaTypes[request], byPreference)
	body = request.Content[mediaType]
	return openapi.Concrete(mediaType, openapi.SchemaOf(body)), body
}

func byPreference(a, b string) int {
	rank := func(mediaType string) int {
		switch {
		case mediaType == media.JSON:
			return 0
		case media.IsJSON(mediaType):
			return 1
		case mediaType == media.Form:
			return 2
		case mediaType == media.Multipart:
			return 3
		}
		return 4
	}
	return rank(a) - rank(b)
}
