package schemas

import (
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

const (
	// maxInvented bounds the values that are tried for one result.
	maxInvented = 20_000
	// bytesPerValue is how much of a long text counts as one value more.
	bytesPerValue = 64
	// maxInventedDepth ends a cycle of required members.
	maxInventedDepth = 16
	// A response has optional members to this depth, and until it has this many values.
	optionalDepth, optionalValues = 3, 250
)

// Invent makes up a small valid value for a field. Variants give different values where the schema allows.
//
// A request has only what is required, in plain values. A response has the optional members near its top too, since
// a front end will show them, in values that look real. It never goes round a cycle.
func (s Side) Invent(schema *openapi3.Schema, name string, variant int) (any, bool) {
	for _, lenient := range []bool{false, true} {
		m := inventor{side: Side{isResponse: s.isResponse, lenient: lenient}}
		if value, ok := m.value(schema, name, max(variant, 0)); ok {
			return value, true
		}
	}
	return nil, false
}

type inventor struct {
	side Side
	// path holds the schemas of the values that are being made, outermost first.
	path  []*openapi3.Schema
	names []string
	made  int
}

func (m *inventor) value(schema *openapi3.Schema, name string, variant int) (any, bool) {
	if schema == nil {
		schema = &openapi3.Schema{}
	}
	if m.made++; m.made < maxInvented && len(m.path) < maxInventedDepth {
		if m.closesCycle(schema) && m.side.Accepts(schema, nil) {
			return nil, true
		}
		m.path, m.names = append(m.path, schema), append(m.names, name)
		defer func() { m.path, m.names = m.path[:len(m.path)-1], m.names[:len(m.names)-1] }()
		for _, shape := range Shapes(schema) {
			if value, ok := m.ofShape(schema, shape, name, variant); ok {
				return value, true
			}
		}
	}
	return nil, m.made < maxInvented && m.side.Accepts(schema, nil)
}

// closesCycle reports whether a schema, or one that it merely wraps, is that of a value further out.
func (m *inventor) closesCycle(schema *openapi3.Schema) bool {
	if schema == nil {
		return false
	}
	wrapped := slices.Concat(schema.AnyOf, schema.OneOf, schema.AllOf)
	return slices.Contains(m.path, schema) ||
		slices.ContainsFunc(wrapped, func(ref *openapi3.SchemaRef) bool { return slices.Contains(m.path, ref.Value) })
}

// ofShape tries the values that the document states, and then those that are made.
func (m *inventor) ofShape(schema, shape *openapi3.Schema, name string, variant int) (any, bool) {
	stated := m.stated(schema, shape, variant)
	if len(stated) > 0 && (len(shape.Enum) > 0 || variant < len(stated) && !m.mayBeRealContact(shape, name)) {
		return stated[variant%len(stated)], true
	}
	value, ok := m.fresh(schema, shape, name, variant)
	// The variants below len(stated) were never made, so they can stand in for one that is stated too.
	if i := slices.IndexFunc(stated, func(other any) bool { return Equal(other, value) }); ok && i >= 0 && i < variant {
		value, ok = m.fresh(schema, shape, name, i)
	}
	if !ok && len(stated) > 0 {
		return stated[variant%len(stated)], true
	}
	return value, ok
}

func (m *inventor) stated(schema, shape *openapi3.Schema, variant int) []any {
	var valid []any
	all := slices.Concat([]any{shape.Example}, shape.Examples, []any{shape.Default}, usualChoices(shape.Enum), shape.Enum)
	for _, value := range all {
		if len(valid) > variant {
			break
		}
		if value != nil && !contains(valid, value) && !HasOnlyUnknownMembers(shape, value) && m.side.Accepts(schema, value) {
			valid = append(valid, value)
		}
	}
	return valid
}

// usualChoices picks those of an enum that make an ordinary, successful case. Its first is often "canceled" or "AED".
func usualChoices(enum []any) []any {
	var usual []any
	for wanted := range strings.FieldsSeq("succeeded success completed active created ok open pending usd us") {
		for _, choice := range enum {
			if text, _ := choice.(string); strings.EqualFold(text, wanted) {
				usual = append(usual, choice)
			}
		}
	}
	return usual
}

// mayBeRealContact reports whether a document's example might be a real person's address or number.
func (m *inventor) mayBeRealContact(shape *openapi3.Schema, name string) bool {
	meaning := meaningOf(name)
	return !m.side.isResponse && (shape.Format == "email" || meaning == "email" || meaning == "phone")
}

func (m *inventor) fresh(schema, shape *openapi3.Schema, name string, variant int) (any, bool) {
	var candidates []any
	switch TypeFor(shape) {
	case openapi3.TypeObject:
		return m.object(schema, shape, variant)
	case openapi3.TypeArray:
		candidates = m.arrays(shape, name, variant)
	case openapi3.TypeString:
		candidates = inventStrings(shape, name, variant)
	case openapi3.TypeInteger, openapi3.TypeNumber:
		candidates = inventNumbers(shape, name, variant)
	case openapi3.TypeBoolean:
		candidates = []any{variant%2 == 1, variant%2 == 0}
	}
	if m.side.isResponse {
		candidates = append(m.fakeField(schema, shape, name, variant).values(TypeFor(shape)), candidates...)
	}
	for _, candidate := range candidates {
		if m.side.Accepts(schema, candidate) {
			text, _ := candidate.(string)
			m.made += len(text) / bytesPerValue
			return candidate, true
		}
	}
	return nil, false
}

func (m *inventor) arrays(shape *openapi3.Schema, name string, variant int) []any {
	length := max(int(shape.MinItems), len(shape.PrefixItems), 1)
	if shape.MinItems == 0 && m.side.isResponse && !m.hasRoomFor(valueOf(shape.Items)) {
		length = 0
	}
	array := []any{}
	for i := range length {
		schema := itemAt(shape, i)
		if i == 0 && shape.Contains != nil {
			schema = both(shape.Items, shape.Contains).Value
		}
		item, ok := m.value(schema, name, variant+i)
		if !ok {
			break
		}
		array = append(array, item)
	}
	return []any{array, []any{}}
}

// hasRoomFor reports whether a response should have a value that it could do without.
func (m *inventor) hasRoomFor(schema *openapi3.Schema) bool {
	return len(m.path) <= optionalDepth && m.made < optionalValues && !m.closesCycle(schema)
}

func (m *inventor) object(schema, shape *openapi3.Schema, variant int) (any, bool) {
	object := map[string]any{}
	for _, name := range shape.Required {
		if !m.side.Omits(declared(shape, object, name)) && !m.add(object, shape, name, variant) {
			return nil, false
		}
	}
	var optional []string
	for _, name := range PropertyNames(shape) {
		if _, has := object[name]; !has && !m.side.Omits(shape.Properties[name].Value) {
			optional = append(optional, name)
		}
	}
	if m.side.isResponse {
		if full := m.addOptional(maps.Clone(object), shape, optional, variant); m.side.Accepts(schema, full) {
			return full, true
		}
	}
	if len(shape.Properties) == 0 {
		for i := range min(max(shape.MinProps, 1), maxInvented) {
			name, _ := m.value(valueOf(shape.PropertyNames), "key", int(i))
			optional = append(optional, Text(name))
		}
	}
	return m.complete(object, schema, shape, optional, variant)
}

// complete adds members until an object is valid: the one that is asked for, or else the next optional one.
func (m *inventor) complete(
	object map[string]any, schema, shape *openapi3.Schema, optional []string, variant int,
) (any, bool) {
	// Each round checks the whole object again, and is charged for that.
	for ; m.made < maxInvented; m.made += len(object) / 8 {
		c := checker{side: m.side}
		v := c.value(schema, object)
		if v == nil && (variant == 0 || len(object) > 0 || len(optional) == 0) {
			return object, true
		}
		if v != nil && len(v.Path) == 1 {
			if _, has := object[v.Path[0]]; !has && m.add(object, Flatten(schema, object), v.Path[0], variant) {
				continue
			}
		}
		if len(optional) == 0 {
			break
		}
		m.add(object, shape, optional[0], variant)
		optional = optional[1:]
		if v == nil && !m.side.Accepts(schema, object) {
			clear(object)
		}
	}
	return nil, false
}

func (m *inventor) add(object map[string]any, shape *openapi3.Schema, name string, variant int) bool {
	member := declared(shape, object, name)
	if m.side.isResponse && isNullWhenNew(shape, member, name) {
		object[name] = nil
		return true
	}
	value, ok := m.value(member, name, variant)
	if ok {
		object[name] = value
	}
	return ok
}

// isNullWhenNew reports whether null is the likeliest value in a new thing, as for canceled_at. The members of an
// object as small as an envelope never are.
func isNullWhenNew(parent, member *openapi3.Schema, name string) bool {
	flat := Flatten(member, nil)
	return flat != nil && flat.Example == nil && flat.Default == nil && len(parent.Properties) > 3 &&
		!slices.Contains([]string{"id", "url", "data", "result"}, name) && !Mentions(name, "created", "updated", "secret") &&
		(flat.Nullable || isCombined(member) && flat.Type != nil) && Response.Accepts(member, nil)
}

// addOptional adds optional members to a response: all the plain ones at its top, and others while there is room.
func (m *inventor) addOptional(
	object map[string]any, shape *openapi3.Schema, optional []string, variant int,
) map[string]any {
	for _, name := range optional {
		member := shape.Properties[name].Value
		flat := Flatten(member, nil)
		isPlain := !IsCompound(TypeFor(flat))
		switch {
		case flat.Deprecated, EndsIn(name, "error", "errors"):
		case flat.Type == nil && isPlain && len(flat.Enum) == 0 && flat.Example == nil:
		case Mentions(name, "cursor") || Mentions(name, "next", "previous") && Mentions(name, "page", "token", "link", "url"):
		case isPlain && (len(m.path) <= 2 || NamesID(name)), m.hasRoomFor(member):
			m.add(object, shape, name, variant)
		}
	}
	return object
}
