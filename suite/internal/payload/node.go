package payload

import (
	"encoding/json"
	"net/textproto"
	"slices"
	"strings"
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
}

func (n *node) clone() *node {
	copied := *n
	copied.children = make([]*node, len(n.children))
	for i, child := range n.children {
		copied.children[i] = child.clone()
	}
	return &copied
}

func (n *node) at(indexes []int) *node {
	for _, i := range indexes {
		n = n.children[i]
	}
	return n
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
func (n *node) json() any {
	switch n.kind {
	case Number:
		return json.Number(n.text)
	case Bool:
		return n.text == "true"
	case Null:
		return nil
	case array:
		items := make([]any, len(n.children))
		for i, child := range n.children {
			items[i] = child.json()
		}
		return items
	case object:
		members := make(map[string]any, len(n.children))
		for _, child := range n.children {
			members[child.name] = child.json()
		}
		return members
	}
	return n.text
}

// scalarOf returns a single JSON value as a node, or false for an object, an array or null.
func scalarOf(value any) (node, bool) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return node{}, false
	}
	parsed, err := jsonFormat{}.parse(encoded)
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
