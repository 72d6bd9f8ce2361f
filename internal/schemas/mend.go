package schemas

import (
	"maps"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"
)

// maxMended is how many flaws an example may have and still be worth more than a made-up value.
const maxMended = 40

// Mend returns a copy of a value in which what is invalid is dropped, or made up if it is required.
func (s Side) Mend(schema *openapi3.Schema, value any) (any, bool) {
	for range maxMended {
		c := checker{side: s}
		v := c.value(schema, value)
		if v == nil || len(v.Path) == 0 {
			return value, v == nil
		}
		value = s.mendAt(schema, value, v.Path)
	}
	return nil, false
}

func (s Side) mendAt(schema *openapi3.Schema, value any, path []string) any {
	flat, name := Flatten(schema, value), path[0]
	member := declared(flat, value, name)
	if array, isArray := value.([]any); isArray {
		array = slices.Clone(array)
		i, _ := strconv.Atoi(name) // a violation names an item by its index
		if len(path) > 1 {
			array[i] = s.mendAt(member, array[i], path[1:])
		} else {
			array[i], _ = s.Invent(member, "", i)
		}
		return array
	}
	object, _ := value.(map[string]any)
	object = maps.Clone(object)
	switch _, has := object[name]; {
	case len(path) > 1:
		object[name] = s.mendAt(member, object[name], path[1:])
	case has:
		delete(object, name)
	default:
		object[name], _ = s.Invent(member, name, 0)
	}
	return object
}
