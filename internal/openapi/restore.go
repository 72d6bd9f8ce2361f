package openapi

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/internal/strictyaml"
)

// restore gives what kin-openapi has loaded the parts that the copy left out.
func (r *reader) restore() {
	r.OpenAPI.Extensions, r.Idempotency = r.root.extensions(), idempotencyOf(r.root)
	var all []*openapi3.Schema
	for _, component := range r.OpenAPI.Components.Schemas {
		_ = component.WalkSubtree(func(_ string, ref *openapi3.SchemaRef) error { // which has no error of its own
			if ref.Ref != "" {
				return openapi3.SkipSubtree
			}
			r.restoreSchema(ref.Value)
			all = append(all, ref.Value)
			return nil
		})
	}
	schemas.Prepare(all)
	r.OpenAPI.Components.Schemas = nil
	for _, operation := range r.Operations {
		operation.OpenAPI = r.OpenAPI.Paths.Value(operation.Path).GetOperation(operation.Method)
		at := r.restoreOperation(operation.OpenAPI)
		operation.Idempotency = idempotencyOf(at)
	}
}

// original returns what an object was copied from, and gives it the extensions of that.
func (r *reader) original(extensions *map[string]any) place {
	index, linked := (*extensions)[sourceKey].(float64)
	if !linked {
		return place{file: r.root.file}
	}
	at := r.sources[int(index)]
	*extensions = at.extensions()
	return at
}

// value returns a literal with its exact numbers. One that many references share is made once.
func (r *reader) value(node *media.Node) any {
	if _, known := r.values[node]; !known {
		r.values[node] = node.Value()
	}
	return r.values[node]
}

func idempotencyOf(holder place) Extension {
	extension := Extension{Source: holder.file.name}
	if stated := holder.Member("x-idempotency"); stated != nil {
		extension.Node = strictyaml.FromJSON(stated)
	}
	return extension
}

func (r *reader) restoreOperation(operation *openapi3.Operation) place {
	at := r.original(&operation.Extensions)
	for _, parameter := range operation.Parameters {
		r.restoreParameter(parameter.Value)
	}
	if operation.RequestBody != nil {
		body := operation.RequestBody.Value
		source := r.original(&body.Extensions)
		var order []string
		if r.swagger {
			order = append(r.swaggerTypes(at, "consumes"), media.Form, media.Multipart)
		}
		for mediaType := range source.at("content").members() {
			order = append(order, media.Bare(mediaType))
		}
		r.MediaTypes[body] = slices.DeleteFunc(order, func(mediaType string) bool { return body.Content[mediaType] == nil })
		for _, content := range body.Content {
			r.restoreExamples(content, place{}, source)
		}
	}
	for _, ref := range operation.Responses.Map() {
		source := r.original(&ref.Value.Extensions)
		ref.Value.Links = r.linksOf(source)
		for _, header := range ref.Value.Headers {
			r.restoreParameter(&header.Value.Parameter)
		}
		for mediaType, content := range ref.Value.Content {
			var example place
			for stated, value := range source.at("examples").members() {
				if media.Bare(stated) == mediaType {
					example = value
				}
			}
			r.restoreExamples(content, example, source.at("schema"))
		}
	}
	return at
}

// linksOf returns those of a response. Swagger 2 has none, and its authors write x-links.
func (r *reader) linksOf(response place) (links openapi3.Links) {
	for name, at := range (place{cmp.Or(response.Member("links"), response.Member("x-links")), response.file}).members() {
		if at = r.follow(at); !at.is(media.Object) {
			continue
		}
		if links == nil {
			links = openapi3.Links{}
		}
		parameters, _ := r.value(at.Member("parameters")).(map[string]any)
		links[name] = &openapi3.LinkRef{Value: &openapi3.Link{
			OperationID: at.at("operationId").text(), OperationRef: at.at("operationRef").text(),
			Parameters: parameters, RequestBody: r.value(at.Member("requestBody")),
		}}
	}
	return links
}

func (r *reader) restoreParameter(p *openapi3.Parameter) {
	at := r.original(&p.Extensions)
	p.Example = r.value(cmp.Or(at.Member("example"), at.Member("x-example")))
	for _, example := range at.at("examples").members() {
		if p.Example == nil {
			p.Example = r.value(r.follow(example).Member("value"))
		}
	}
	for mediaType := range at.at("content").members() {
		p.Content = openapi3.Content{media.Bare(mediaType): {Schema: p.Schema}}
	}
	if !at.exists() {
		p.Schema = openapi3.NewStringSchema().NewRef()
	}
}

// restoreExamples lists those of a body. Swagger 2 has no object for a body, and passes its example and schema.
func (r *reader) restoreExamples(body *openapi3.MediaType, example, schema place) {
	add := func(name, kind string, value place) {
		if !value.isNull() {
			example := Example{Printable(name), kind, r.value(value.Node), (*schemas.Layout)(value.Node)}
			r.Examples[body] = append(r.Examples[body], example)
		}
	}
	at := r.original(&body.Extensions)
	if !r.swagger {
		example, schema = at.at("example"), at.at("schema")
	}
	body.Example, body.Examples, r.Examples[body] = r.value(example.Node), openapi3.Examples{}, nil
	add("example", "", example)
	for name, named := range at.at("examples").members() {
		named = r.follow(named)
		value := place{cmp.Or(named.Member("value"), named.Member("dataValue")), named.file}
		body.Examples[name] = &openapi3.ExampleRef{Value: &openapi3.Example{
			Extensions: named.extensions(), Summary: named.at("summary").text(), Value: r.value(value.Node),
		}}
		add(name, named.at("x-idemspec-sample").lower(), value)
	}
	for _, holder := range slices.Compact([]place{schema, r.follow(schema)}) {
		for _, value := range examplesOf(holder) {
			add("schema example", "", value)
		}
	}
}

func examplesOf(schema place) (examples []place) {
	if example := schema.at("example"); !example.isNull() {
		examples = append(examples, example)
	}
	if more := schema.at("examples"); !more.is(media.Object) {
		examples = append(examples, more.items()...)
	}
	return examples
}

func (r *reader) restoreSchema(schema *openapi3.Schema) {
	at := r.original(&schema.Extensions)
	schema.Title, schema.Description = at.at("title").text(), at.at("description").text()
	schema.Default = retype(schema, at.at("default").Value())
	for _, example := range examplesOf(at) {
		schema.Examples = append(schema.Examples, retype(schema, example.Value()))
		schema.Example = schema.Examples[0]
	}
	choices := at.at("enum").items()
	if only := at.at("const"); only.exists() {
		choices = []place{only}
	}
	for _, choice := range choices {
		schema.Enum = append(schema.Enum, retype(schema, choice.Value()))
	}
	properties := schema.Properties
	schema.Properties = nil
	for name := range r.follow(at.at("properties")).members() {
		schemas.AddProperty(schema, name, properties[name])
	}
	if schema.Discriminator != nil {
		for value, ref := range schema.Discriminator.Mapping {
			ref.Value = r.OpenAPI.Components.Schemas[path.Base(ref.Ref)].Value
			schema.Discriminator.Mapping[value] = ref
		}
	}
}

// retype corrects the commonest mistake in YAML: quotes that are missing around a string, or stand around a number.
func retype(schema *openapi3.Schema, value any) any {
	switch kind := schema.Type; value.(type) {
	case json.Number, bool:
		if kind.Is(openapi3.TypeString) {
			return schemas.Text(value)
		}
	case string:
		if kind.Is(openapi3.TypeInteger) || kind.Is(openapi3.TypeNumber) || kind.Is(openapi3.TypeBoolean) {
			return schemas.FromText(&openapi3.Schema{Type: kind}, schemas.Text(value))
		}
	}
	return value
}
