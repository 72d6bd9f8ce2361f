package schemas

import (
	"maps"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// orderKey is the extension in which a schema keeps the order of its properties.
const orderKey = "x-idemspec-order"

// AddProperty declares a member, after those that the schema has.
func AddProperty(schema *openapi3.Schema, name string, member *openapi3.SchemaRef) {
	if schema.Extensions == nil {
		schema.Extensions = map[string]any{}
	}
	if schema.Properties[name] == nil {
		order, _ := schema.Extensions[orderKey].([]string)
		schema.Extensions[orderKey] = append(order, name)
	}
	schema.WithPropertyRef(name, member)
}

// PropertyNames lists a schema's own properties as they were declared.
func PropertyNames(schema *openapi3.Schema) []string {
	if order, _ := schema.Extensions[orderKey].([]string); len(order) == len(schema.Properties) {
		return order
	}
	return slices.Sorted(maps.Keys(schema.Properties))
}
