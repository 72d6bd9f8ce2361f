package spec

import (
	"net/url"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// Check says why a JSON value is not valid in a request, naming the field, or returns nil.
// Numbers may be [encoding/json.Number]. A nil schema accepts anything.
func Check(schema *openapi3.Schema, value any) error { return schemas.Request.Check(schema, value) }

// Invent makes up a small value that is valid in a request, for a field of that name. Its hosts, e-mail
// addresses and phone numbers reach nobody. Variants give different values where the schema allows.
func Invent(schema *openapi3.Schema, name string, variant int) (any, bool) {
	return schemas.Request.Invent(schema, name, variant)
}

// Member returns the schema of a member of parent, or of the item whose index is name, or nil if it is
// unknown. In it allOf is merged, and oneOf and anyOf are resolved against the value.
func Member(schema *openapi3.Schema, parent any, name string) *openapi3.Schema {
	var value any
	switch parent := parent.(type) {
	case map[string]any:
		value = parent[name]
	case []any:
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(parent) {
			value = parent[i]
		}
	}
	return schemas.Flatten(schemas.Member(schema, parent, name), value)
}

// Members returns the declared members that a request may have in value, each as [Member] gives it.
func Members(schema *openapi3.Schema, value any) map[string]*openapi3.Schema {
	flat := schemas.Flatten(schema, value)
	if flat == nil {
		return nil
	}
	members := make(map[string]*openapi3.Schema, len(flat.Properties))
	object, _ := value.(map[string]any)
	for name := range flat.Properties {
		if member := Member(flat, object, name); !member.ReadOnly {
			members[name] = member
		}
	}
	return members
}

// DecodeForm turns the fields of a form, such as a[b][0]=c, into a JSON object with the types that the
// schema gives them. For a multipart body, a file is a field that holds its content or its name.
func DecodeForm(schema *openapi3.Schema, fields url.Values) (map[string]any, error) {
	return schemas.FromForm(schema, fields)
}
