package schemas

import (
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// discriminated returns the alternative that a value names by its schema's discriminator, or else a violation if it
// names one that there is not. Both are nil if the discriminator does not decide.
func discriminated(
	schema *openapi3.Schema, alternatives openapi3.SchemaRefs, value any,
) (*openapi3.Schema, *Violation) {
	if schema.Discriminator == nil {
		return nil, nil
	}
	name, mapping := schema.Discriminator.PropertyName, schema.Discriminator.Mapping
	object, _ := value.(map[string]any)
	tag, isText := object[name].(string)
	if named := mapping[tag].Value; named != nil || !isText || len(alternatives) == 0 {
		return named, nil
	}
	// Many documents leave the mapping out, and state each tag in its alternative, or spell it in another case.
	allowed := &openapi3.Schema{}
	for _, alternative := range alternatives {
		tags := tagsOf(schema, alternative.Value)
		if len(tags) == 0 || slices.ContainsFunc(tags, func(other any) bool { return Folded(Text(other)) == Folded(tag) }) {
			return nil, nil
		}
		allowed.Enum = append(allowed.Enum, tags[0])
	}
	return nil, &Violation{Path: []string{name}, Reason: "must be one of " + choicesOf(allowed), wrongKind: true}
}

// tagsOf lists the values that the discriminator of a schema may have in one of its alternatives.
func tagsOf(schema, alternative *openapi3.Schema) (tags []any) {
	member := Flatten(valueOf(mergeAllOf(alternative).Properties[schema.Discriminator.PropertyName]), nil)
	if member != nil && len(member.Enum) == 1 {
		return member.Enum
	}
	for _, tag := range slices.Sorted(maps.Keys(schema.Discriminator.Mapping)) {
		if schema.Discriminator.Mapping[tag].Value == alternative {
			tags = append(tags, tag)
		}
	}
	if member != nil {
		tags = slices.Concat(tags, member.Enum, member.Examples)
	}
	if member != nil && member.Default != nil {
		tags = append(tags, member.Default)
	}
	return tags
}

// Tags returns the members by which discriminators name the alternatives that a flat schema was made of.
func Tags(flat *openapi3.Schema) map[string]any {
	tags, parts := map[string]any{}, mergedIn(flat)
	for i, part := range parts {
		noteTag(tags, part, parts[i+1:])
	}
	return tags
}

func mergedIn(flat *openapi3.Schema) []*openapi3.Schema {
	if flat == nil || notesOf(flat) == nil {
		return nil
	}
	return notesOf(flat).parts
}

// Closest is [Flatten] for a value that is incomplete, or was written for another schema. It takes the alternatives
// that the value names, or else those that hold the most of it. In a tie it takes those of usual, which may be nil.
func Closest(schema *openapi3.Schema, value any, usual *openapi3.Schema) *openapi3.Schema {
	if schema == nil || !isCombined(schema) && schema.Discriminator == nil {
		return schema
	}
	s := scorer{value: value, usual: mergedIn(usual)}
	return merge(schema, s.pick)
}

type scorer struct {
	value any
	usual []*openapi3.Schema
	// picking holds the schemas whose alternatives are being scored, which may extend them in turn.
	picking []*openapi3.Schema
	scored  int
}

func (s *scorer) pick(part *openapi3.Schema) (taken []*openapi3.Schema) {
	if named, _ := discriminated(part, nil, s.value); named != nil {
		return []*openapi3.Schema{named}
	}
	if slices.Contains(s.picking, part) {
		return nil
	}
	s.picking = append(s.picking, part)
	defer func() { s.picking = s.picking[:len(s.picking)-1] }()
	if len(part.OneOf) > 0 {
		taken = append(taken, s.best(part, part.OneOf))
	}
	if len(part.AnyOf) > 0 {
		taken = append(taken, s.best(part, part.AnyOf))
	}
	// An object may be several alternatives of an anyOf at once.
	for _, other := range part.AnyOf {
		if len(other.Value.Properties) > 0 && HasParts(s.value) && !HasOnlyUnknownMembers(other.Value, s.value) &&
			len(other.Value.Required) > 0 && Request.Accepts(other.Value, s.value) {
			taken = append(taken, other.Value)
		}
	}
	return taken
}

func (s *scorer) best(holder *openapi3.Schema, alternatives openapi3.SchemaRefs) (best *openapi3.Schema) {
	object, _ := s.value.(map[string]any)
	highest := 0
	for _, ref := range alternatives {
		if s.scored++; s.scored > maxCombined && best != nil {
			break
		}
		points := 2 * score(merge(ref.Value, s.pick), s.value)
		if slices.Contains(s.usual, ref.Value) {
			points++
		}
		if d := holder.Discriminator; d != nil {
			isNamed := func(tag any) bool { return strings.EqualFold(Text(tag), Text(object[d.PropertyName])) }
			if slices.ContainsFunc(tagsOf(holder, ref.Value), isNamed) {
				points += mismatch
			}
		}
		if best == nil || points > highest {
			best, highest = ref.Value, points
		}
	}
	return best
}

// mismatch outweighs any number of members that fit.
const mismatch = 1 << 20

// score says how much of a value a flat schema holds.
func score(flat *openapi3.Schema, value any) (points int) {
	if !hasTypeOf(flat, value) {
		return -2 * mismatch
	}
	if array, _ := value.([]any); len(array) > 0 {
		return scoreMember(itemAt(flat, 0), array[0])
	}
	object, _ := value.(map[string]any)
	for name, member := range object {
		if schema := declared(flat, object, name); schema != nil {
			points += scoreMember(schema, member)
		}
	}
	return points
}

func scoreMember(schema *openapi3.Schema, value any) int {
	switch flat := Flatten(schema, nil); {
	case Request.Accepts(schema, value):
		return 2
	case len(flat.Enum) == 1: // a tag, without a discriminator that says so
		return -mismatch
	case hasTypeOf(flat, value):
		return 1
	}
	return 0
}

// hasTypeOf reports whether a flat schema is for objects, arrays or scalars, as a value is.
func hasTypeOf(flat *openapi3.Schema, value any) bool {
	kind := TypeFor(flat)
	if !IsNested(value) {
		return !IsCompound(kind)
	}
	return kind == typeOf(value) || flat.Type.Includes(typeOf(value)) || flat.Type == nil && kind == openapi3.TypeString
}
