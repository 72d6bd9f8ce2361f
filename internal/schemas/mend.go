package schemas

import "github.com/getkin/kin-openapi/openapi3"

// Mend returns a copy of a value in which what is invalid is dropped, or made up if it is required.
func (s Side) Mend(schema *openapi3.Schema, value any) (any, bool) {
	m := mender{inventor: inventor{side: s}}
	return m.mend(schema, value)
}

// Recast is [Side.Mend] for a value that was written for another schema. It also drops the members that this
// one does not declare, such as a card's number.
func (s Side) Recast(schema *openapi3.Schema, value any) (any, bool) {
	m := mender{inventor: inventor{side: s}, prunes: true}
	return m.mend(schema, value)
}

type mender struct {
	inventor
	prunes bool
}

func (m *mender) mend(schema *openapi3.Schema, value any) (any, bool) {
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

func (m *mender) members(flat *openapi3.Schema, object map[string]any) map[string]any {
	mended := make(map[string]any, len(object))
	for name, value := range object {
		member := declared(flat, object, name)
		isUnknown := member == nil && (isClosed(flat.AdditionalProperties) || m.prunes && len(flat.Properties) > 0 && flat.AdditionalProperties.Has == nil)
		if isUnknown || m.side.Omits(member) {
			continue
		}
		if value, ok := m.mend(member, value); ok {
			mended[name] = value
		}
	}
	for _, name := range flat.Required {
		if _, has := mended[name]; !has && !m.side.Omits(declared(flat, object, name)) {
			m.add(mended, flat, name, 0)
		}
	}
	return mended
}

func (m *mender) items(flat *openapi3.Schema, array []any) []any {
	mended := make([]any, 0, len(array))
	for i, item := range array {
		if item, ok := m.mend(itemAt(flat, i), item); ok {
			mended = append(mended, item)
		}
	}
	return mended
}
