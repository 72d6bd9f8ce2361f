package oasread

import (
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v3"
)

func (r *reader) requestBody(operation place, parameters []place) *openapi3.RequestBody {
	if r.swagger {
		return r.swaggerBody(operation, parameters)
	}
	at := r.follow(operation.at("requestBody"))
	body := &openapi3.RequestBody{
		Extensions: extensionsOf(at.Node), Description: at.text("description"), Required: isTrue(get(at.Node, "required")),
	}
	body.Content, r.result.MediaTypes[body] = r.content(at)
	if len(body.Content) == 0 {
		return nil
	}
	return body
}

func (r *reader) responses(operation place) *openapi3.Responses {
	responses := openapi3.NewResponsesWithCapacity(0)
	all := r.follow(operation.at("responses"))
	for status, node := range members(all.Node) {
		if strings.HasPrefix(status, "x-") {
			continue
		}
		at := r.follow(all.with(node))
		response := &openapi3.Response{Extensions: extensionsOf(at.Node), Description: new(at.text("description"))}
		if r.swagger {
			response.Content = r.swaggerContent(operation, at)
		} else {
			response.Content, _ = r.content(at)
		}
		for name, node := range members(get(at.Node, "headers")) {
			if response.Headers == nil {
				response.Headers = openapi3.Headers{}
			}
			response.Headers[name] = &openapi3.HeaderRef{Value: &openapi3.Header{Parameter: *r.parameter(r.follow(at.with(node)))}}
		}
		if status != "default" {
			status = strings.ToUpper(status)
		}
		responses.Set(status, &openapi3.ResponseRef{Value: response})
	}
	return responses
}

// content returns the bodies of a request or a response, and their media types in order.
func (r *reader) content(holder place) (content openapi3.Content, order []string) {
	content = openapi3.Content{}
	for name, node := range members(get(holder.Node, "content")) {
		if name = BareMediaType(name); content[name] == nil {
			content[name] = r.mediaType(r.follow(holder.with(node)))
			order = append(order, name)
		}
	}
	return content, order
}

// BareMediaType returns a media type in lower case and without its parameters.
func BareMediaType(mediaType string) string {
	bare, _, _ := strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(bare))
}

func (r *reader) mediaType(at place) *openapi3.MediaType {
	if known := r.media[at.Node]; known != nil {
		return known
	}
	media := &openapi3.MediaType{Extensions: extensionsOf(at.Node), Example: r.example(get(at.Node, "example")).Value}
	r.media[at.Node] = media
	r.addExample(media, "example", "", get(at.Node, "example"))
	for name, node := range members(get(at.Node, "examples")) {
		example := r.follow(at.with(node))
		value := get(example.Node, "value")
		if value == nil {
			value = get(example.Node, "dataValue")
		}
		if media.Examples == nil {
			media.Examples = openapi3.Examples{}
		}
		media.Examples[name] = &openapi3.ExampleRef{Value: &openapi3.Example{
			Extensions: extensionsOf(example.Node), Summary: example.text("summary"), Value: r.example(value).Value,
		}}
		r.addExample(media, name, example.text("x-idemspec-sample"), value)
	}
	for name, node := range members(get(at.Node, "encoding")) {
		encoding := &openapi3.Encoding{ContentType: text(get(node, "contentType")), Style: text(get(node, "style"))}
		if explode := get(node, "explode"); explode != nil {
			encoding.Explode = new(isTrue(explode))
		}
		media.WithEncoding(name, encoding)
	}
	r.addSchema(media, at.at("schema"))
	return media
}

func (r *reader) addSchema(media *openapi3.MediaType, at place) {
	if at.Node == nil {
		return
	}
	media.Schema = r.schema(at)
	holders := []place{at}
	if target := r.follow(at); target != at {
		holders = append(holders, target)
	}
	for _, holder := range holders {
		for _, example := range examplesOf(holder.Node) {
			r.addExample(media, "schema example", "", example)
		}
	}
}

func (r *reader) addExample(media *openapi3.MediaType, name, kind string, value *yaml.Node) {
	if isNull(value) {
		return
	}
	example := r.example(value)
	example.Name, example.Kind = Printable(name), strings.ToLower(kind)
	r.result.Examples[media] = append(r.result.Examples[media], example)
}

func (r *reader) example(value *yaml.Node) Example {
	example, known := r.examples[value]
	if !known {
		example = Example{Value: valueOf(value), Layout: layoutOf(value)}
		r.examples[value] = example
	}
	return example
}
