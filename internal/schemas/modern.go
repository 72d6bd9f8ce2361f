package schemas

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"
)

// This file adapts schemas to the validator that kin-openapi has for JSON Schema 2020-12. That one compiles each
// schema and takes several times as long, so it gets only the keywords that OpenAPI 3.0 lacks.

func isModern(s *openapi3.Schema) bool {
	return len(s.PrefixItems)+len(s.PatternProperties)+len(s.DependentRequired) > 0 ||
		s.Contains != nil || s.PropertyNames != nil || hasUnevaluated(s)
}

func hasUnevaluated(s *openapi3.Schema) bool {
	return cmp.Or(s.UnevaluatedProperties, s.UnevaluatedItems) != openapi3.BoolSchema{}
}

type modernSchema struct {
	schema *openapi3.Schema
	cache  openapi3.JSONSchema2020Cache
}

// modernError returns what kin-openapi finds wrong with an object or an array, by those keywords.
func (s Side) modernError(schema *openapi3.Schema, value any) error {
	n := notesOf(schema)
	if n == nil {
		n = &notes{}
	}
	known, ok := n.modern.Load(s)
	if !ok {
		t := translator{side: s, done: map[*openapi3.Schema]*openapi3.SchemaRef{}}
		known, _ = n.modern.LoadOrStore(s, &modernSchema{schema: t.schema(modernPart(schema))})
	}
	modern := known.(*modernSchema)
	return modern.schema.VisitJSON(withFloats(value),
		openapi3.EnableJSONSchema2020(), openapi3.WithJSONSchema2020Cache(&modern.cache),
		// Or each inner error would print its schema and its value.
		openapi3.SetSchemaErrorMessageCustomizer(func(*openapi3.SchemaError) string { return "invalid" }))
}

// modernPart returns the keywords that only this validator knows, with those on which their meaning depends.
func modernPart(s *openapi3.Schema) *openapi3.Schema {
	if hasUnevaluated(s) {
		return s
	}
	part := &openapi3.Schema{
		PrefixItems: s.PrefixItems, Contains: s.Contains, MinContains: s.MinContains, MaxContains: s.MaxContains,
		PropertyNames: s.PropertyNames, PatternProperties: s.PatternProperties, DependentRequired: s.DependentRequired,
	}
	if len(s.PatternProperties) > 0 {
		part.AdditionalProperties = s.AdditionalProperties
		for name := range s.Properties {
			part.WithProperty(name, &openapi3.Schema{})
		}
	}
	return part
}

// withFloats copies a value with finite floats for its numbers. The validator would compute 1e999999 to the digit.
func withFloats(value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := maps.Clone(value)
		for name, member := range object {
			object[name] = withFloats(member)
		}
		return object
	case []any:
		array := make([]any, len(value))
		for i, item := range value {
			array[i] = withFloats(item)
		}
		return array
	}
	if number, isNumber := floatOf(value); isNumber {
		return max(min(number, math.MaxFloat64), -math.MaxFloat64)
	}
	return value
}

// A translator writes schemas as JSON Schema 2020-12, which has no nullable, readOnly or exclusive flag.
//
// It follows a cycle of references once, and then accepts anything: the validator takes exponential time on a deep
// value with recursive alternatives.
type translator struct {
	side Side
	// done has nil for a schema that is being translated.
	done     map[*openapi3.Schema]*openapi3.SchemaRef
	hasCycle bool
}

func (t *translator) ref(part *openapi3.SchemaRef) *openapi3.SchemaRef {
	if part == nil {
		return nil
	}
	translated, seen := t.done[part.Value]
	if !seen {
		name := "#/components/schemas/" + strconv.Itoa(len(t.done))
		t.done[part.Value] = nil
		translated = openapi3.NewSchemaRef(name, t.schema(part.Value))
		t.done[part.Value] = translated
	}
	t.hasCycle = t.hasCycle || translated == nil
	return cmp.Or(translated, openapi3.NewSchema().NewRef())
}

func (t *translator) schema(original *openapi3.Schema) *openapi3.Schema {
	s := new(*original)
	s.Extensions, s.Default, s.Example, s.Examples, s.Discriminator = nil, nil, nil, nil, nil
	s.Format = formatName(s.Format)
	if s.Pattern = RE2(s.Pattern); !isRE2(s.Pattern) {
		s.Pattern = ""
	}
	if s.ExclusiveMin.IsTrue() {
		s.ExclusiveMin = openapi3.ExclusiveBound{Value: s.Min}
	}
	if s.ExclusiveMax.IsTrue() {
		s.ExclusiveMax = openapi3.ExclusiveBound{Value: s.Max}
	}
	whole := mergeAllOf(original)
	s.Required = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(s.Required))), func(name string) bool {
		return t.side.Omits(valueOf(whole.Properties[name]))
	})
	t.parts(s)
	if len(s.AnyOf) == 0 && (t.side.lenient || t.hasCycle) {
		s.AnyOf, s.OneOf = s.OneOf, nil
	}
	if s.Nullable {
		return &openapi3.Schema{If: openapi3.NewSchema().WithTypes(openapi3.TypeNull).NewRef(), Else: s.NewRef()}
	}
	return s
}

func (t *translator) parts(s *openapi3.Schema) {
	patterned := s.PatternProperties
	s.PatternProperties = openapi3.Schemas{}
	for pattern, part := range patterned {
		if pattern = RE2(pattern); isRE2(pattern) {
			s.PatternProperties[pattern] = part
		} else {
			s.AdditionalProperties = openapi3.BoolSchema{Has: new(true)}
		}
	}
	for _, part := range []**openapi3.SchemaRef{
		&s.Not, &s.If, &s.Then, &s.Else, &s.Items, &s.Contains, &s.PropertyNames,
		&s.AdditionalProperties.Schema, &s.UnevaluatedProperties.Schema, &s.UnevaluatedItems.Schema,
	} {
		*part = t.ref(*part)
	}
	for _, list := range []*openapi3.SchemaRefs{&s.AllOf, &s.AnyOf, &s.OneOf, &s.PrefixItems} {
		*list = slices.Clone(*list)
		for i, part := range *list {
			(*list)[i] = t.ref(part)
		}
	}
	for _, byName := range []*openapi3.Schemas{&s.Properties, &s.PatternProperties, &s.DependentSchemas} {
		*byName = maps.Clone(*byName)
		for _, name := range slices.Sorted(maps.Keys(*byName)) {
			(*byName)[name] = t.ref((*byName)[name])
		}
	}
}
