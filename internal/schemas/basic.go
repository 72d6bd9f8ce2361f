package schemas

import (
	"errors"
	"iter"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// This file adapts schemas to the validator that kin-openapi has for the keywords of OpenAPI 3.0.

// Prepare spares each later check the adapting of these schemas. It is needed for those that refer to themselves.
func Prepare(all []*openapi3.Schema) {
	all = slices.DeleteFunc(slices.Clone(all), isBasic)
	for _, schema := range all {
		addNotes(schema).basic = &openapi3.Schema{}
	}
	for _, schema := range all {
		*notesOf(schema).basic = makeBasic(schema)
	}
}

// isBasic reports whether a schema needs no adapting.
func isBasic(s *openapi3.Schema) bool {
	return s.Type != nil && len(s.Properties) == 0 && s.Items == nil && !statesRest(s) &&
		formats[s.Format] == nil && !isDeferred(s)
}

// isDeferred reports whether kin-openapi hands back the values that a schema applies to. See [Side.Check].
func isDeferred(s *openapi3.Schema) bool { return isCombined(s) || s.Not != nil || isModern(s) }

// basicOf returns a schema without the keywords that combine it with others, and likewise its members and items.
func basicOf(schema *openapi3.Schema) *openapi3.Schema {
	if isBasic(schema) {
		return schema
	}
	if n := notesOf(schema); n != nil && n.basic != nil {
		return n.basic
	}
	return new(makeBasic(schema))
}

// unknownField stands for additionalProperties: false, whose own error does not give the member's path.
var unknownField = &openapi3.Schema{Always: new(false)}

func makeBasic(schema *openapi3.Schema) openapi3.Schema {
	s := *schema
	s.AllOf, s.AnyOf, s.OneOf, s.Not, s.Format = nil, nil, nil, nil, formatName(s.Format)
	if s.Type == nil { // which to kin-openapi rules out null
		s.Type = &openapi3.Types{"string", "number", "boolean", "array", "object"}
		s.Nullable = s.Nullable || s.Always == nil && (len(s.Enum) == 0 || slices.Contains(s.Enum, nil))
	}
	s.Items, s.Properties = basicPart(s.Items), make(openapi3.Schemas, len(s.Properties))
	for name, property := range schema.Properties {
		s.Properties[name] = basicPart(property)
	}
	s.AdditionalProperties = openapi3.BoolSchema{Schema: basicPart(s.AdditionalProperties.Schema)}
	if len(s.PatternProperties) > 0 {
		s.AdditionalProperties.Schema = nil // only the modern validator knows which members are additional
	} else if isClosed(schema.AdditionalProperties) {
		s.AdditionalProperties.Schema = unknownField.NewRef()
	}
	return s
}

// basicPart adapts the schema of a member or an item. In place of one that is deferred stands one that refuses every
// value, and so has it reported.
func basicPart(part *openapi3.SchemaRef) *openapi3.SchemaRef {
	switch {
	case part == nil:
		return nil
	case isDeferred(part.Value):
		refusing := &openapi3.Schema{Always: new(false), AllOf: openapi3.SchemaRefs{part}, WriteOnly: part.Value.WriteOnly}
		return refusing.NewRef()
	}
	return basicOf(part.Value).NewRef()
}

// deferredBy returns the schema for which [basicPart] made this one, or nil.
func deferredBy(schema *openapi3.Schema) *openapi3.Schema {
	if schema.Always == nil || len(schema.AllOf) == 0 {
		return nil
	}
	return schema.AllOf[0].Value
}

var (
	withPatterns = openapi3.SetSchemaRegexCompiler(func(pattern string) (openapi3.RegexMatcher, error) {
		return matcherOf(pattern), nil
	})
	requestOptions  = []openapi3.SchemaValidationOption{withPatterns}
	responseOptions = []openapi3.SchemaValidationOption{withPatterns, openapi3.VisitAsResponse()}
)

// basicErrors yields all that kin-openapi finds wrong with a value, or hands back. The first is found alone, as it
// is often the last that matters, and a large value may have many.
func (s Side) basicErrors(schema *openapi3.Schema, value any) iter.Seq[error] {
	return func(yield func(error) bool) {
		basic, options := basicOf(schema), requestOptions
		if s.isResponse {
			options = responseOptions
		}
		if first := basic.VisitJSON(value, options...); first == nil || !yield(first) {
			return
		}
		all, _ := errors.AsType[openapi3.MultiError](basic.VisitJSON(value, append(options, openapi3.MultiErrors())...))
		for _, err := range all[min(1, len(all)):] {
			if !yield(err) {
				return
			}
		}
	}
}
