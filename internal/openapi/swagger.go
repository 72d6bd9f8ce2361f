package openapi

import (
	"slices"

	"github.com/idemspec/idemspec/internal/media"
)

// repairSwagger gives an operation of Swagger 2 its media types, and adds its body to its parameters. The fields of
// a form become one body, as the converter would lose their order.
func (r *reader) repairSwagger(operation object, at place, declared []place, parameters []any) []any {
	body, consumes := r.swaggerForm(declared), r.swaggerTypes(at, "consumes")
	formType, required, hasBody := media.Form, false, false
	for _, p := range declared {
		switch in := p.at("in").lower(); {
		case in == "body" && p.at("schema").exists():
			body, hasBody = p.at("schema"), true
		case in != "formdata":
			continue
		case p.at("type").text() == "file":
			formType = media.Multipart
		}
		required = required || p.at("required").isTrue()
	}
	if !hasBody {
		consumes = slices.DeleteFunc(consumes, func(name string) bool { return name != formType && name != media.Multipart })
		if len(consumes) == 0 {
			consumes = []string{formType}
		}
	}
	operation["consumes"], operation["produces"] = consumes, r.swaggerTypes(at, "produces")
	if !body.exists() {
		return parameters
	}
	parameter := r.linkedCopyOf(body)
	parameter["in"], parameter["required"], parameter["schema"] = "body", required, r.reference(body)
	return append(parameters, parameter)
}

// swaggerForm returns the schema of an object whose members are the parameters that are "in: formData", if any.
func (r *reader) swaggerForm(declared []place) place {
	properties := &media.Node{Name: "properties", Kind: media.Object}
	required := &media.Node{Name: "required", Kind: media.Array}
	form := place{file: r.root.file}
	for _, p := range declared {
		if p.at("in").lower() != "formdata" {
			continue
		}
		property := *p.Node
		property.Name = p.at("name").text()
		properties.Children = append(properties.Children, &property)
		if p.at("required").isTrue() {
			required.Children = append(required.Children, &media.Node{Kind: media.String, Text: property.Name})
		}
		kind := &media.Node{Name: "type", Kind: media.String, Text: "object"}
		form = place{&media.Node{Kind: media.Object, Children: []*media.Node{kind, properties, required}}, p.file}
	}
	return form
}

// swaggerTypes returns what an operation "consumes" or "produces".
func (r *reader) swaggerTypes(operation place, field string) []string {
	names := operation.at(field).texts()
	if len(names) == 0 {
		names = r.root.at(field).texts()
	}
	if len(names) == 0 {
		return []string{media.JSON}
	}
	for i, name := range names {
		names[i] = media.Bare(name)
	}
	return names
}
