package schemas

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"
)

// maxMerged bounds the schemas that are merged into one.
const maxMerged = 256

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

func mergeAllOf(schema *openapi3.Schema) *openapi3.Schema {
	return merge(schema, func(*openapi3.Schema) []*openapi3.Schema { return nil })
}

// Shapes lists some of the flat schemas that a combined one allows: the first alternative of each choice, then
// the second, and so on.
func Shapes(schema *openapi3.Schema) []*openapi3.Schema {
	const most = 16
	if schema == nil || !isCombined(schema) {
		return []*openapi3.Schema{schema}
	}
	var all []*openapi3.Schema
	for n, widest := 0, 1; n < min(widest, most); n++ {
		tags := map[string]any{}
		shape := merge(schema, func(part *openapi3.Schema) (taken []*openapi3.Schema) {
			for _, alternatives := range []openapi3.SchemaRefs{part.OneOf, part.AnyOf} {
				if len(alternatives) > 0 {
					widest = max(widest, len(alternatives))
					taken = append(taken, nullLast(alternatives)[n%len(alternatives)].Value)
				}
			}
			noteTag(tags, part, append(taken, schema))
			return taken
		})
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

// merge makes one schema of a schema, its allOf, and the other parts that pick takes from each of them.
func merge(schema *openapi3.Schema, pick func(*openapi3.Schema) []*openapi3.Schema) *openapi3.Schema {
	flat := &openapi3.Schema{}
	var seen []*openapi3.Schema
	var add func(*openapi3.Schema)
	add = func(part *openapi3.Schema) {
		if part == nil || len(seen) == maxMerged || slices.Contains(seen, part) {
			return
		}
		seen = append(seen, part)
		mergeKeywords(flat, part)
		for _, ref := range part.AllOf {
			add(ref.Value)
		}
		for _, picked := range pick(part) {
			add(picked)
		}
	}
	add(schema)
	slices.Sort(flat.Required)
	flat.Required = slices.Compact(flat.Required)
	return flat
}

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
	return &openapi3.SchemaRef{Value: &openapi3.Schema{AllOf: openapi3.SchemaRefs{a, b}}}
}

// statesRest reports whether a schema has additionalProperties.
func statesRest(s *openapi3.Schema) bool { return s.AdditionalProperties != openapi3.BoolSchema{} }

func isClosed(rest openapi3.BoolSchema) bool { return rest.Has != nil && !*rest.Has }

func itemAt(schema *openapi3.Schema, i int) *openapi3.Schema {
	if i >= 0 && i < len(schema.PrefixItems) {
		return schema.PrefixItems[i].Value
	}
	return valueOf(schema.Items)
}

func lower(a, b *uint64) *uint64 {
	if a == nil || b != nil && *b < *a {
		return b
	}
	return a
}

// Member returns the schema of a member of parent, or of the item whose index is name, as it is declared.
// It is nil if unknown.
func Member(schema *openapi3.Schema, parent any, name string) *openapi3.Schema {
	return declared(Flatten(schema, parent), parent, name)
}

// FlatMember is [Member], flattened for the value that parent has there.
func FlatMember(schema *openapi3.Schema, parent any, name string) *openapi3.Schema {
	object, _ := parent.(map[string]any)
	value := object[name]
	if array, isArray := parent.([]any); isArray {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(array) {
			value = array[i]
		}
	}
	return Flatten(Member(schema, parent, name), value)
}

// RequestMembers returns the declared members that a request may have in value, each as [FlatMember] gives it.
func RequestMembers(schema *openapi3.Schema, value any) map[string]*openapi3.Schema {
	flat := Flatten(schema, value)
	if flat == nil {
		return nil
	}
	members := make(map[string]*openapi3.Schema, len(flat.Properties))
	object, _ := value.(map[string]any)
	for name := range flat.Properties {
		if member := FlatMember(flat, object, name); !member.ReadOnly {
			members[name] = member
		}
	}
	return members
}

// declared is [Member] for a schema that is flat already.
func declared(flat *openapi3.Schema, parent any, name string) *openapi3.Schema {
	if flat == nil {
		return nil
	}
	if _, isArray := parent.([]any); isArray || parent == nil && flat.Type.Is(openapi3.TypeArray) {
		index, err := strconv.Atoi(name)
		if err != nil {
			index = -1
		}
		return itemAt(flat, index)
	}
	if property := flat.Properties[name]; property != nil {
		return property.Value
	}
	for pattern, patterned := range flat.PatternProperties {
		if matcherOf(pattern).MatchString(name) {
			return patterned.Value
		}
	}
	return valueOf(flat.AdditionalProperties.Schema)
}

// HasRulesAcrossMembers reports whether an object may be invalid though each of its members is valid for the
// flattened schema.
func HasRulesAcrossMembers(schema *openapi3.Schema) bool {
	if schema == nil {
		return false
	}
	found := false
	merge(schema, func(part *openapi3.Schema) []*openapi3.Schema {
		found = found || len(part.OneOf)+len(part.AnyOf)+len(part.DependentSchemas)+len(part.Enum) > 0 ||
			cmp.Or(part.If, part.Not) != nil || part.MaxProps != nil || isModern(part) ||
			len(schema.AllOf) > 0 && statesRest(part)
		return nil
	})
	return found
}
