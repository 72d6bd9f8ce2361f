package schemas

import (
	"errors"
	"reflect"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
)

// A Side is the direction in which a value travels. A request need not have the members that are
// readOnly, nor a response those that are writeOnly.
type Side struct {
	isResponse bool
	// lenient reads two common mistakes as their authors meant them, and as their servers behave. Alternatives of a
	// oneOf may overlap, unless they require different members; and additionalProperties: false admits the
	// members that an allOf around it declares.
	lenient bool
}

// The two sides.
var (
	Request  = Side{lenient: true}
	Response = Side{isResponse: true}
)

// Lenient returns the side with the allowances that a request has.
func (s Side) Lenient() Side {
	s.lenient = true
	return s
}

// Omits reports whether a member does not travel in this direction.
func (s Side) Omits(member *openapi3.Schema) bool {
	if member = Flatten(member, nil); member == nil {
		return false
	}
	return !s.isResponse && member.ReadOnly || s.isResponse && member.WriteOnly
}

// Check returns nil, or a [*Violation].
//
// kin-openapi validates the value, but hands back each part of it whose schema combines others, as allOf and oneOf do.
// Those are applied here one by one, again by kin-openapi. Left to itself it would double its work at each level of a
// recursive value, and say of a bad one only that it fits no alternative.
func (s Side) Check(schema *openapi3.Schema, value any) error {
	if schema == nil {
		return nil
	}
	c := checker{side: s}
	if v := c.value(schema, value); v != nil {
		return v
	}
	return nil
}

// Accepts reports whether a value is valid.
func (s Side) Accepts(schema *openapi3.Schema, value any) bool { return s.Check(schema, value) == nil }

// maxCombined bounds the schemas that apply to one value, which nested combinations could multiply without end.
const maxCombined = 10_000

type checker struct {
	side Side
	// applying holds the combined schemas that are being applied to the current value, outermost first.
	applying []*openapi3.Schema
	combined int
	// known remembers verdicts, or each alternative would walk a recursive value anew.
	known map[visit]*Violation
}

type visit struct {
	schema *openapi3.Schema
	value  uintptr
}

// value checks a value that is new to the walk: the whole, a member or an item.
func (c *checker) value(schema *openapi3.Schema, value any) *Violation {
	applying, combined := c.applying, c.combined
	c.applying, c.combined = applying[len(applying):], 0
	defer func() { c.applying, c.combined = applying, combined }()
	if len(applying) == 0 && c.known == nil || !HasParts(value) {
		return c.apply(schema, value)
	}
	at := visit{schema, reflect.ValueOf(value).Pointer()}
	v, seen := c.known[at]
	if !seen {
		if c.known == nil {
			c.known = map[visit]*Violation{}
		}
		v = c.apply(schema, value)
		c.known[at] = v
	}
	return v
}

func (c *checker) apply(schema *openapi3.Schema, value any) *Violation {
	switch {
	case value == nil && schema.Nullable:
		return nil
	case !isCombined(schema) && schema.Not == nil:
		return c.own(schema, value)
	case slices.Contains(c.applying, schema):
		return nil // a parent that lists its children, each of which extends it
	}
	if c.combined++; c.combined > maxCombined {
		return violation("has a schema that combines more than %d others", maxCombined)
	}
	c.applying = append(c.applying, schema)
	v := c.own(schema, value)
	if v == nil {
		v = c.combination(schema, value)
	}
	c.applying = c.applying[:len(c.applying)-1]
	return v
}

// own checks the keywords that bring in no other schema for the same value.
func (c *checker) own(schema *openapi3.Schema, value any) *Violation {
	for err := range c.side.basicErrors(schema, value) {
		broken, ok := errors.AsType[*openapi3.SchemaError](err)
		if !ok {
			return violation("is beyond the range of numbers") // a float that is not finite
		}
		if deferred := deferredBy(broken.Schema); deferred != nil && broken.SchemaField == "boolean" {
			if v := c.value(deferred, broken.Value); v != nil {
				return v.under(broken.JSONPointer()...)
			}
		} else if !c.excuses(broken) {
			return describe(broken).under(broken.JSONPointer()...)
		}
	}
	if isModern(schema) && IsNested(value) {
		if err := c.side.modernError(schema, value); err != nil {
			return describeModern(err)
		}
	}
	return nil
}

// excuses reports whether a member may be missing, or is known after all, by what else is said of its object.
func (c *checker) excuses(broken *openapi3.SchemaError) bool {
	isMissing, path := broken.SchemaField == "required", broken.JSONPointer()
	if !isMissing && (broken.Schema != unknownField || !c.side.lenient) {
		return false
	}
	holders := []*openapi3.Schema{broken.Schema}
	if len(path) == 1 {
		holders = append(holders, c.applying...)
	}
	return slices.ContainsFunc(holders, func(holder *openapi3.Schema) bool {
		if isCombined(holder) {
			holder = mergeAllOf(holder)
		}
		member := valueOf(holder.Properties[path[len(path)-1]])
		return member != nil && (!isMissing || c.side.Omits(member))
	})
}

func (c *checker) combination(schema *openapi3.Schema, value any) *Violation {
	for _, part := range schema.AllOf {
		if v := c.apply(part.Value, value); v != nil {
			return v
		}
	}
	for _, part := range c.conditional(schema, value) {
		if v := c.apply(part, value); v != nil {
			return v
		}
	}
	if schema.Not != nil && c.apply(schema.Not.Value, value) == nil {
		return violation("has a form that its schema rules out")
	}
	if _, v := c.choose(schema, schema.AnyOf, value, false); v != nil {
		return v
	}
	_, v := c.choose(schema, schema.OneOf, value, true)
	return v
}

// conditional lists the schemas that apply because of what a value holds.
func (c *checker) conditional(schema *openapi3.Schema, value any) []*openapi3.Schema {
	var parts []*openapi3.Schema
	if schema.If != nil {
		consequence := schema.Else
		if c.apply(schema.If.Value, value) == nil {
			consequence = schema.Then
		}
		if consequence != nil {
			parts = append(parts, consequence.Value)
		}
	}
	object, _ := value.(map[string]any)
	for name, dependent := range schema.DependentSchemas {
		if _, has := object[name]; has {
			parts = append(parts, dependent.Value)
		}
	}
	return parts
}

// choose returns the alternative that a value takes. If none fits, it returns the nearest, and why that does not.
func (c *checker) choose(
	schema *openapi3.Schema, alternatives openapi3.SchemaRefs, value any, onlyOne bool,
) (*openapi3.Schema, *Violation) {
	if len(alternatives) == 0 {
		return nil, nil
	}
	if named, v := discriminated(schema, alternatives, value); named != nil {
		return named, c.apply(named, value)
	} else if v != nil {
		return alternatives[0].Value, v
	}
	var fitting, nearest *openapi3.Schema
	var why *Violation
	for _, alternative := range alternatives {
		switch v := c.apply(alternative.Value, value); {
		case v != nil:
			if why == nil || v.progress() > why.progress() {
				nearest, why = alternative.Value, v
			}
		case !onlyOne:
			return alternative.Value, nil
		case fitting == nil:
			fitting = alternative.Value
		case value != nil && (!c.side.lenient || c.areDistinct(fitting, alternative.Value, value)):
			return fitting, violation("fits more than one alternative of a oneOf")
		}
	}
	if fitting != nil {
		return fitting, nil
	}
	return nearest, why
}

// areDistinct reports whether each of two schemas requires a member of a value that the other does not.
func (c *checker) areDistinct(one, other *openapi3.Schema, value any) bool {
	ones, others := c.flatten(one, value).Required, c.flatten(other, value).Required
	both := slices.Compact(slices.Sorted(slices.Values(slices.Concat(ones, others))))
	return len(both) > max(len(ones), len(others))
}
