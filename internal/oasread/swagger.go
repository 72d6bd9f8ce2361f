package oasread

import (
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// The media types that have a meaning of their own.
const (
	JSON      = "application/json"
	Form      = "application/x-www-form-urlencoded"
	Multipart = "multipart/form-data"
)

// swaggerBody makes a request body of the parameters that are "in: body" or "in: formData".
func (r *reader) swaggerBody(operation place, parameters []place) *openapi3.RequestBody {
	body, media, form := &openapi3.RequestBody{Content: openapi3.Content{}}, &openapi3.MediaType{}, openapi3.NewObjectSchema()
	formType := Form
	for _, at := range parameters {
		required := isTrue(get(at.Node, "required"))
		switch name := at.text("name"); strings.ToLower(at.text("in")) {
		case "body":
			r.addSchema(media, at.at("schema"))
		case "formdata":
			schemas.AddProperty(form, name, r.schema(at))
			if required {
				form.Required = append(form.Required, name)
			}
			if at.text("type") == "file" {
				formType = Multipart
			}
		default:
			continue
		}
		body.Required = body.Required || required
	}
	mediaTypes := r.swaggerTypes(operation, "consumes")
	if media.Schema == nil {
		if len(form.Properties) == 0 {
			return nil
		}
		media.Schema = form.NewRef()
		mediaTypes = slices.DeleteFunc(mediaTypes, func(name string) bool { return name != formType && name != Multipart })
		if len(mediaTypes) == 0 {
			mediaTypes = []string{formType}
		}
	}
	for _, name := range mediaTypes {
		body.Content[name] = media
	}
	r.result.MediaTypes[body] = mediaTypes
	return body
}

func (r *reader) swaggerContent(operation, response place) openapi3.Content {
	content := openapi3.Content{}
	for _, name := range r.swaggerTypes(operation, "produces") {
		media := &openapi3.MediaType{}
		for stated, example := range members(get(response.Node, "examples")) {
			if BareMediaType(stated) == name {
				media.Example = r.example(example).Value
				r.addExample(media, "example", "", example)
			}
		}
		if r.addSchema(media, response.at("schema")); media.Schema != nil || media.Example != nil {
			content[name] = media
		}
	}
	return content
}

// swaggerTypes returns what an operation "consumes" or "produces".
func (r *reader) swaggerTypes(operation place, field string) []string {
	names := texts(get(operation.Node, field))
	if len(names) == 0 {
		names = texts(get(r.main.root, field))
	}
	if len(names) == 0 {
		return []string{JSON}
	}
	for i, name := range names {
		names[i] = BareMediaType(name)
	}
	return names
}

// swaggerStyle translates an array's collectionFormat.
func swaggerStyle(parameter *openapi3.Parameter, at place) {
	if parameter.Example == nil {
		parameter.Example = valueOf(get(at.Node, "x-example"))
	}
	if at.text("type") != openapi3.TypeArray || parameter.In != openapi3.ParameterInQuery {
		return
	}
	format := at.text("collectionFormat")
	parameter.Explode = new(format == "multi")
	parameter.Style = map[string]string{"ssv": openapi3.SerializationSpaceDelimited, "pipes": openapi3.SerializationPipeDelimited}[format]
}
