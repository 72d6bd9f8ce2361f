package payload

import (
	"net/textproto"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// A Kind is the type of a value.
type Kind int

// The kinds of value. Those of forms and queries are all Text.
const (
	Text Kind = iota
	Number
	Bool
	Null
	File
	FileName
	object
	array
)

// A node is a value that remembers the order of its members and the spelling of its numbers.
type node struct {
	name     string
	kind     Kind
	text     string
	children []*node
	// fileName and header belong to a part of a multipart body.
	fileName string
	header   textproto.MIMEHeader
	// escaped is the text of a segment or a field as it stood in the path, the query or the form.
	escaped string
}

func (n *node) clone() *node {
	copied := *n
	copied.children = make([]*node, len(n.children))
	for i, child := range n.children {
		copied.children[i] = child.clone()
	}
	return &copied
}

func (n *node) shallowCopy() *node {
	copied := *n
	copied.children = slices.Clone(n.children)
	return &copied
}

// put sets the member at a path, and makes the objects on the way.
func (n *node) put(path []string, value node) {
	for _, name := range path {
		i := slices.IndexFunc(n.children, func(child *node) bool { return child.name == name })
		if i < 0 {
			i, n.children = len(n.children), append(n.children, &node{name: name})
		}
		n.kind, n = object, n.children[i]
	}
	n.kind, n.text, n.children = value.kind, value.text, nil
}

// json returns the value as a schema validates it.
func (n *node) json() any { return jsonFormat{}.toJSON(n).Value() }

// holdsJSON reports whether a field of a form or a query was unpacked by [node.unpackJSON].
func (n *node) holdsJSON() bool { return n.kind >= object }

// unpackJSON gives members to each field that holds JSON by its schema, so that they can be changed one by one.
func (n *node) unpackJSON(schemaOf func(name string) *openapi3.Schema) {
	for _, field := range n.children {
		if field.kind != Text || !schemas.IsCompound(schemas.TypeFor(schemas.Flatten(schemaOf(field.name), nil))) {
			continue
		}
		if value, err := (jsonFormat{}).parse([]byte(field.text)); err == nil && value.holdsJSON() {
			field.kind, field.text, field.children = value.kind, "", value.children
		}
	}
}

// fieldText returns the value of a field of a form or a query.
func (n *node) fieldText() string {
	if n.holdsJSON() {
		return string(jsonFormat{}.encode(n))
	}
	return n.text
}

// scalarOf returns a single JSON value as a node, or false for an object, an array or null.
func scalarOf(value any) (node, bool) {
	parsed, err := jsonFormat{}.parse(schemas.AppendJSON(nil, value, nil, nil))
	if err != nil {
		return node{}, false
	}
	return *parsed, parsed.kind <= Bool
}

// bracketed spells a path as a form does: a[b][0].
func bracketed(path []string) string {
	if len(path) == 1 {
		return path[0]
	}
	return path[0] + "[" + strings.Join(path[1:], "][") + "]"
}

func unbracketed(name string) []string {
	return strings.Split(strings.ReplaceAll(strings.ReplaceAll(name, "[]", "[0]"), "]", ""), "[")
}
