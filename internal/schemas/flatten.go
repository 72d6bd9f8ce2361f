package schemas

import (
	"maps"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

func valueOf(ref *openapi3.SchemaRef) *openapi3.Schema {
	if ref == nil {
		return nil
	}
	return ref.Value
}

func isCombined(s *openapi3.Schema) bool {
	return len(s.AllOf)+len(s.AnyOf)+len(s.OneOf)+len(s.DependentSchemas) > 0 || s.If != nil
}

// Flatten returns one schema that says what a combined one says of a value: allOf merged, and of each
// oneOf and anyOf the alternative that the value takes, or comes nearest to. Without a value it takes
// the first that is not null. The result describes; only the original decides what is valid.
func Flatten(schema *openapi3.Schema, value any) *openapi3.Schema {
	if schema == nil || !isCombined(schema) {
		return schema
	}
	return new(checker).flatten(schema, value)
}

func (c *checker) flatten(schema *openapi3.Schema, value any) *openapi3.Schema {
	return merge(schema, func(part *openapi3.Schema) []*openapi3.Schema {
		var taken []*openapi3.Schema
		if value != nil {
			taken = c.conditional(part, value)
		}
		for _, alternatives := range []openapi3.SchemaRefs{part.OneOf, part.AnyOf} {
			if value != nil {
				chosen, _ := c.choose(part, alternatives, value, false)
				taken = append(taken, chosen)
			} else if len(alternatives) > 0 {
				taken = append(taken, nullLast(alternatives)[0].Value)
			}
		}
		return taken
	})
}

// Shapes lists some of the flat schemas that a combined one allows: the first alternative of each choice, then
// the second, and so on. The list is shared.
func Shapes(schema *openapi3.Schema) []*openapi3.Schema {
	if schema == nil || !isCombined(schema) {
		return []*openapi3.Schema{schema}
	}
	n := notesOf(schema)
	if n == nil {
		return listShapes(schema)
	}
	if n.shapes.Load() == nil {
		n.shapes.Store(new(listShapes(schema)))
	}
	return *n.shapes.Load()
}

func listShapes(schema *openapi3.Schema) []*openapi3.Schema {
	const most = 16
	var all []*openapi3.Schema
	for n, widest := 0, 1; n < min(widest, most); n++ {
		tags := map[string]any{}
		shape := mergeAnew(partsOf(schema, func(part *openapi3.Schema) (taken []*openapi3.Schema) {
			for _, alternatives := range []openapi3.SchemaRefs{part.OneOf, part.AnyOf} {
				if len(alternatives) > 0 {
					widest = max(widest, len(alternatives))
					taken = append(taken, nullLast(alternatives)[n%len(alternatives)].Value)
				}
			}
			noteTag(tags, part, append(taken, schema))
			return taken
		}, nil))
		for name, tag := range tags {
			tagged := &openapi3.Schema{Required: []string{name}}
			mergeKeywords(shape, tagged.WithProperty(name, &openapi3.Schema{Example: tag, Examples: []any{tag}}))
		}
		all = append(all, shape)
	}
	return all
}

// noteTag notes the value by which a schema's discriminator names one of these alternatives.
func noteTag(tags map[string]any, schema *openapi3.Schema, taken []*openapi3.Schema) {
	if schema.Discriminator == nil {
		return
	}
	for _, tag := range slices.Sorted(maps.Keys(schema.Discriminator.Mapping)) {
		if slices.Contains(taken, schema.Discriminator.Mapping[tag].Value) {
			tags[schema.Discriminator.PropertyName] = tag
			return
		}
	}
}

func nullLast(alternatives openapi3.SchemaRefs) openapi3.SchemaRefs {
	isNull := func(ref *openapi3.SchemaRef) bool { return ref.Value.Type.Is(openapi3.TypeNull) }
	if i := slices.IndexFunc(alternatives, isNull); i >= 0 {
		return slices.Concat(alternatives[:i], alternatives[i+1:], alternatives[i:i+1])
	}
	return alternatives
}
