package openapi

import (
	"encoding/json"
	"fmt"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v4"
)

// load has kin-openapi decode the repaired copy and resolve its references, which are all within it.
//
// Of Swagger 2 only the paths are converted. The converter would drop from its schemas the later keywords, such as
// oneOf, that their authors use all the same.
func (r *reader) load(repaired object, schemas []any) error {
	var swagger openapi2.T
	if r.swagger {
		paths, _ := json.Marshal(repaired["paths"]) // the copy has nothing that JSON lacks
		if err := json.Unmarshal(paths, &swagger.Paths); err != nil {
			return err
		}
		repaired["paths"] = object{}
	}
	if err := toYAML(repaired).Decode(&r.OpenAPI); err != nil {
		return err
	}
	// One by one, since the decoder compares each name of a mapping with every other.
	r.OpenAPI.Components.Schemas = openapi3.Schemas{}
	for i, schema := range schemas {
		decoded := &openapi3.SchemaRef{}
		if err := toYAML(schema).Decode(decoded); err != nil {
			return err
		}
		r.OpenAPI.Components.Schemas[fmt.Sprint(i)] = decoded
	}
	for path, item := range swagger.Paths {
		converted, err := openapi2conv.ToV3PathItem(&swagger, r.OpenAPI.Components, item, nil)
		if err != nil {
			return err
		}
		r.OpenAPI.Paths.Set(path, converted)
	}
	return openapi3.NewLoader().ResolveRefsIn(r.OpenAPI, nil)
}

// toYAML returns a part of the copy as the tree that kin-openapi decodes. To write it and have kin-openapi parse
// it would take longer than all the rest of loading.
func toYAML(value any) *yaml.Node {
	switch value := value.(type) {
	case object:
		node := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
		for name, member := range value {
			node.Content = append(node.Content, toYAML(name), toYAML(member))
		}
		return node
	case []any:
		return sequenceOf(value)
	case []string:
		return sequenceOf(value)
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: value}
	case bool:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: fmt.Sprint(value)}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}

func sequenceOf[T any](items []T) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
	for _, item := range items {
		node.Content = append(node.Content, toYAML(item))
	}
	return node
}
