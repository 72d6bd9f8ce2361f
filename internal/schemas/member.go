package schemas

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"
)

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

// statesRest reports whether a schema has additionalProperties.
func statesRest(s *openapi3.Schema) bool { return s.AdditionalProperties != openapi3.BoolSchema{} }

func isClosed(rest openapi3.BoolSchema) bool { return rest.Has != nil && !*rest.Has }

func itemAt(schema *openapi3.Schema, i int) *openapi3.Schema {
	if i >= 0 && i < len(schema.PrefixItems) {
		return schema.PrefixItems[i].Value
	}
	return valueOf(schema.Items)
}

// TakesOthers reports whether a flat schema invites members that it does not name. One that merely does not forbid
// them, beside those that it names, does not.
func TakesOthers(flat *openapi3.Schema) bool {
	return flat == nil || len(flat.PatternProperties) > 0 ||
		!isClosed(flat.AdditionalProperties) && (len(flat.Properties) == 0 || statesRest(flat))
}

// HasRulesAcrossParts reports whether an object or an array may be invalid though each of its members or items is
// valid for the flattened schema.
func HasRulesAcrossParts(schema *openapi3.Schema) bool {
	return slices.ContainsFunc(partsOf(schema, noAlternatives, nil), func(part *openapi3.Schema) bool {
		return len(part.OneOf)+len(part.AnyOf)+len(part.DependentSchemas)+len(part.Enum) > 0 ||
			cmp.Or(part.If, part.Not) != nil || cmp.Or(part.MaxProps, part.MaxItems) != nil ||
			part.MinProps+part.MinItems > 0 || part.UniqueItems || part.Always != nil || isModern(part) ||
			len(schema.AllOf) > 0 && statesRest(part)
	})
}

// TypeFor returns the type of a flat schema, or the one that its keywords imply. If none do, it is a string.
func TypeFor(flat *openapi3.Schema) string {
	switch {
	case flat == nil:
	case len(flat.Type.Slice()) > 0:
		return flat.Type.Slice()[0]
	case len(flat.Properties)+len(flat.Required) > 0 || statesRest(flat):
		return openapi3.TypeObject
	case flat.Items != nil || len(flat.PrefixItems) > 0:
		return openapi3.TypeArray
	case flat.Min != nil || flat.Max != nil:
		return openapi3.TypeNumber
	case len(flat.Enum) > 0:
		return typeOf(flat.Enum[0])
	}
	return openapi3.TypeString
}

// IsCompound reports whether a type is that of an object or an array.
func IsCompound(kind string) bool { return kind == openapi3.TypeObject || kind == openapi3.TypeArray }

// HasOnlyUnknownMembers reports whether a flat schema declares members, but none that an object has.
func HasOnlyUnknownMembers(flat *openapi3.Schema, value any) bool {
	object, _ := value.(map[string]any)
	for name := range object {
		if flat == nil || declared(flat, object, name) != nil {
			return false
		}
	}
	return len(object) > 0 && len(flat.Properties) > 0
}
