package schemas

import "github.com/getkin/kin-openapi/openapi3"

// Repair returns a copy of a value in which what is invalid is dropped, or made up if it is required.
func (s Side) Repair(schema *openapi3.Schema, value any) (any, bool) {
	m := inventor{side: s}
	return m.repair(schema, value)
}

func (m *inventor) repair(schema *openapi3.Schema, value any) (any, bool) {
	if schema == nil {
		return value, true
	}
	switch parts := value.(type) {
	case map[string]any:
		value = m.members(Flatten(schema, value), parts)
	case []any:
		value = m.items(Flatten(schema, value), parts)
	}
	return value, m.side.Accepts(schema, value)
}

func (m *inventor) members(flat *openapi3.Schema, object map[string]any) map[string]any {
	repaired := make(map[string]any, len(object))
	for name, value := range object {
		member := declared(flat, object, name)
		if member == nil && isClosed(flat.AdditionalProperties) || m.side.Omits(member) {
			continue
		}
		if value, ok := m.repair(member, value); ok {
			repaired[name] = value
		}
	}
	for _, name := range flat.Required {
		if _, has := repaired[name]; !has && !m.side.Omits(declared(flat, object, name)) {
			m.add(repaired, flat, name, 0)
		}
	}
	return repaired
}

func (m *inventor) items(flat *openapi3.Schema, array []any) []any {
	repaired := make([]any, 0, len(array))
	for i, item := range array {
		if item, ok := m.repair(itemAt(flat, i), item); ok {
			repaired = append(repaired, item)
		}
	}
	return repaired
}
