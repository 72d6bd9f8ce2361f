package schemas

import (
	"cmp"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

const (
	// maxMerged bounds the schemas that are merged into one.
	maxMerged = 256
	// maxRemembered bounds the flat forms that one schema keeps.
	maxRemembered = 64
)

// A picker returns the alternatives and conditional parts to take from one part of a combined schema.
type picker func(part *openapi3.Schema) []*openapi3.Schema

// partsOf lists a schema, its allOf, and the other parts that pick takes from each of them.
func partsOf(schema *openapi3.Schema, pick picker, parts []*openapi3.Schema) []*openapi3.Schema {
	if schema == nil || len(parts) == maxMerged || slices.Contains(parts, schema) {
		return parts
	}
	parts = append(parts, schema)
	for _, ref := range schema.AllOf {
		parts = partsOf(ref.Value, pick, parts)
	}
	for _, picked := range pick(schema) {
		parts = partsOf(picked, pick, parts)
	}
	return parts
}

// merge makes one schema of those that [partsOf] lists. The result is shared: the same parts give the same one.
func merge(schema *openapi3.Schema, pick picker) *openapi3.Schema {
	parts, n := partsOf(schema, pick, nil), notesOf(schema)
	if n == nil {
		return mergeAnew(parts)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, flat := range n.flats {
		if slices.Equal(notesOf(flat).parts, parts) {
			return flat
		}
	}
	flat := mergeAnew(parts)
	if len(n.flats) < maxRemembered {
		n.flats = append(n.flats, flat)
	}
	return flat
}

func mergeAnew(parts []*openapi3.Schema) *openapi3.Schema {
	flat := &openapi3.Schema{}
	addNotes(flat).parts = parts
	for _, part := range parts {
		mergeKeywords(flat, part)
	}
	slices.Sort(flat.Required)
	flat.Required = slices.Compact(flat.Required)
	return flat
}

func noAlternatives(*openapi3.Schema) []*openapi3.Schema { return nil }

func mergeAllOf(schema *openapi3.Schema) *openapi3.Schema { return merge(schema, noAlternatives) }

// mergeKeywords adds a part's own keywords to flat. Limits get tighter; otherwise what was there first stays.
func mergeKeywords(flat, part *openapi3.Schema) {
	if flat.Type == nil || part.Type != nil && (flat.Type.Is(openapi3.TypeNumber) || flat.Type.IsMultiple()) {
		flat.Type = part.Type
	}
	if len(flat.Enum) == 0 {
		flat.Enum = part.Enum
	} else if len(part.Enum) > 0 {
		allowed := map[string]bool{}
		for _, value := range part.Enum {
			allowed[Text(value)] = true
		}
		flat.Enum = slices.DeleteFunc(slices.Clone(flat.Enum), func(value any) bool { return !allowed[Text(value)] })
	}
	if flat.Default == nil {
		flat.Default = part.Default
	}
	if flat.Example == nil {
		flat.Example = part.Example
	}
	flat.Examples = slices.Concat(flat.Examples, part.Examples)
	flat.Title, flat.Description = cmp.Or(flat.Title, part.Title), cmp.Or(flat.Description, part.Description)
	flat.Format, flat.Pattern = cmp.Or(flat.Format, part.Format), cmp.Or(flat.Pattern, part.Pattern)
	flat.ContentMediaType = cmp.Or(flat.ContentMediaType, part.ContentMediaType)
	flat.Nullable, flat.Deprecated = flat.Nullable || part.Nullable, flat.Deprecated || part.Deprecated
	flat.ReadOnly, flat.WriteOnly = flat.ReadOnly || part.ReadOnly, flat.WriteOnly || part.WriteOnly
	flat.Always, flat.XML = cmp.Or(flat.Always, part.Always), cmp.Or(flat.XML, part.XML)
	mergeLimits(flat, part)
	mergeParts(flat, part)
}

func mergeLimits(flat, part *openapi3.Schema) {
	if part.Min != nil && (flat.Min == nil || *part.Min > *flat.Min) {
		flat.Min, flat.ExclusiveMin = part.Min, part.ExclusiveMin
	}
	if part.Max != nil && (flat.Max == nil || *part.Max < *flat.Max) {
		flat.Max, flat.ExclusiveMax = part.Max, part.ExclusiveMax
	}
	flat.MultipleOf = cmp.Or(flat.MultipleOf, part.MultipleOf)
	flat.MinLength, flat.MaxLength = max(flat.MinLength, part.MinLength), lower(flat.MaxLength, part.MaxLength)
	flat.MinItems, flat.MaxItems = max(flat.MinItems, part.MinItems), lower(flat.MaxItems, part.MaxItems)
	flat.MinProps, flat.MaxProps = max(flat.MinProps, part.MinProps), lower(flat.MaxProps, part.MaxProps)
	flat.UniqueItems = flat.UniqueItems || part.UniqueItems
}

func mergeParts(flat, part *openapi3.Schema) {
	for _, name := range PropertyNames(part) {
		AddProperty(flat, name, both(flat.Properties[name], part.Properties[name]))
	}
	flat.Required = append(flat.Required, part.Required...)
	flat.Items, flat.Contains = both(flat.Items, part.Items), cmp.Or(flat.Contains, part.Contains)
	flat.PropertyNames = both(flat.PropertyNames, part.PropertyNames)
	if len(flat.PrefixItems) == 0 {
		flat.PrefixItems = part.PrefixItems
	}
	if len(flat.PatternProperties) == 0 {
		flat.PatternProperties = part.PatternProperties
	}
	if len(flat.DependentRequired) == 0 {
		flat.DependentRequired = part.DependentRequired
	}
	if flat.AdditionalProperties.Schema == nil && !isClosed(flat.AdditionalProperties) {
		flat.AdditionalProperties = cmp.Or(part.AdditionalProperties, part.UnevaluatedProperties, flat.AdditionalProperties)
	}
}

func both(a, b *openapi3.SchemaRef) *openapi3.SchemaRef {
	if a == nil || b == nil || a.Value == b.Value {
		return cmp.Or(a, b)
	}
	joined := &openapi3.Schema{AllOf: openapi3.SchemaRefs{a, b}}
	addNotes(joined)
	return joined.NewRef()
}

func lower(a, b *uint64) *uint64 {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}
