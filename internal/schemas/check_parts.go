package schemas

import (
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"
)

func (c *checker) array(schema *openapi3.Schema, array []any) *Violation {
	if v := checkCount(len(array), schema.MinItems, schema.MaxItems, "items"); v != nil {
		return v
	}
	for i, item := range array {
		if itemSchema := itemAt(schema, i); itemSchema != nil {
			if v := c.value(itemSchema, item); v != nil {
				return v.under(strconv.Itoa(i))
			}
		}
	}
	if schema.UniqueItems {
		seen := make(map[string]bool, len(array))
		for i, item := range array {
			text := string(AppendJSON(nil, item, nil, nil))
			if seen[text] {
				return violation("repeats an earlier item").under(strconv.Itoa(i))
			}
			seen[text] = true
		}
	}
	return c.contained(schema, array)
}

func (c *checker) contained(schema *openapi3.Schema, array []any) *Violation {
	if schema.Contains == nil {
		return nil
	}
	matching, fewest := 0, uint64(1)
	for _, item := range array {
		if c.value(schema.Contains.Value, item) == nil {
			matching++
		}
	}
	if schema.MinContains != nil {
		fewest = *schema.MinContains
	}
	return checkCount(matching, fewest, schema.MaxContains, "items of the kind that it must contain")
}

func itemAt(schema *openapi3.Schema, i int) *openapi3.Schema {
	if i >= 0 && i < len(schema.PrefixItems) {
		return schema.PrefixItems[i].Value
	}
	return valueOf(schema.Items)
}

func (c *checker) object(schema *openapi3.Schema, object map[string]any) *Violation {
	// Of several bad members the first by name is reported, so that one request always gets one message.
	var first *Violation
	for name, member := range object {
		if first != nil && name > first.Path[0] {
			continue
		}
		if v := c.member(schema, object, name, member); v != nil {
			first = v.under(name)
		}
	}
	if first != nil {
		return first
	}
	for _, name := range schema.Required {
		if _, has := object[name]; !has && !c.omits(schema, name) {
			return violation("is required").under(name)
		}
	}
	for present, others := range schema.DependentRequired {
		for _, name := range others {
			_, needed := object[present]
			if _, has := object[name]; needed && !has {
				return violation("is required with %s", present).under(name)
			}
		}
	}
	return checkCount(len(object), schema.MinProps, schema.MaxProps, "members")
}

func (c *checker) member(schema *openapi3.Schema, object map[string]any, name string, member any) *Violation {
	if schema.PropertyNames != nil {
		if v := c.value(schema.PropertyNames.Value, name); v != nil {
			return violation("has a name that %s", v.Reason)
		}
	}
	property, isDeclared := schema.Properties[name]
	if isDeclared {
		if c.side.isResponse && property.Value.WriteOnly {
			return violation("is write-only")
		}
		if v := c.value(property.Value, member); v != nil {
			return v
		}
	}
	for pattern, patterned := range schema.PatternProperties {
		if matches(pattern, name) {
			isDeclared = true
			if v := c.value(patterned.Value, member); v != nil {
				return v
			}
		}
	}
	rest := schema.AdditionalProperties
	if !isDeclared && rest == (openapi3.BoolSchema{}) && schema.UnevaluatedProperties != rest {
		rest, isDeclared = schema.UnevaluatedProperties, c.evaluates(schema, object, name)
	}
	switch {
	case isDeclared:
	case rest.Schema != nil:
		return c.value(rest.Schema.Value, member)
	case isClosed(rest) && (!c.side.forgives || !slices.ContainsFunc(c.applying, declares(name))):
		return violation("is not a known field")
	}
	return nil
}

func declares(name string) func(*openapi3.Schema) bool {
	return func(schema *openapi3.Schema) bool { return mergeAllOf(schema).Properties[name] != nil }
}

// evaluates reports whether some schema that is combined into this one, and that the object fits, declares a member.
func (c *checker) evaluates(schema *openapi3.Schema, object map[string]any, name string) bool {
	parts := []*openapi3.Schema{schema}
	for i := 0; i < len(parts); i++ {
		part := parts[i]
		if declared(part, object, name) != nil || part.AdditionalProperties.Has != nil {
			return true
		}
		inner := c.conditional(part, object)
		for j, ref := range slices.Concat(part.AllOf, part.AnyOf, part.OneOf, openapi3.SchemaRefs{part.If}) {
			if j < len(part.AllOf) || ref != nil && c.apply(ref.Value, object) == nil {
				inner = append(inner, ref.Value)
			}
		}
		parts = append(parts, slices.DeleteFunc(inner, func(s *openapi3.Schema) bool { return slices.Contains(parts, s) })...)
	}
	return false
}

// omits reports whether a required member need not travel, by this schema or by one that it is part of.
func (c *checker) omits(schema *openapi3.Schema, name string) bool {
	if len(c.applying) > 0 && c.side.Omits(valueOf(mergeAllOf(c.applying[0]).Properties[name])) {
		return true
	}
	return c.side.Omits(valueOf(schema.Properties[name]))
}

func isClosed(rest openapi3.BoolSchema) bool { return rest.Has != nil && !*rest.Has }

func checkCount(count int, fewest uint64, most *uint64, what string) *Violation {
	switch {
	case uint64(count) < fewest:
		return violation("has %d %s, and needs at least %d", count, what, fewest)
	case most != nil && uint64(count) > *most:
		return violation("has %d %s, and may have at most %d", count, what, *most)
	}
	return nil
}
