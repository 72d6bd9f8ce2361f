package media

import (
	"encoding/json"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// A Kind is the type of a JSON value.
type Kind uint8

// The kinds of value.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// A Position is a place in a text. Both numbers start at 1.
type Position struct{ Line, Column int32 }

// A Node is a JSON value that keeps the order of its members and the spelling of its numbers.
type Node struct {
	Kind Kind
	// At and NameAt say where the value and its name were read.
	At, NameAt Position
	// Name is set for a member of an object.
	Name string
	// Text is the content of a string, or the spelling of a number, a boolean or null.
	Text     string
	Children []*Node
}

// Members returns the children of an object. Any other node, and nil, has none.
func (n *Node) Members() []*Node {
	if n == nil || n.Kind != Object {
		return nil
	}
	return n.Children
}

// Member returns the member with this name, or nil. Of two it takes the last, as JSON parsers do.
func (n *Node) Member(name string) *Node {
	for _, member := range slices.Backward(n.Members()) {
		if member.Name == name {
			return member
		}
	}
	return nil
}

// Value returns nil, a bool, a [json.Number], a string, a []any or a map[string]any.
func (n *Node) Value() any {
	if n == nil {
		return nil
	}
	switch n.Kind {
	case Bool:
		return n.Text == "true"
	case Number:
		return json.Number(n.Text)
	case String:
		return n.Text
	case Array:
		items := make([]any, len(n.Children))
		for i, item := range n.Children {
			items[i] = item.Value()
		}
		return items
	case Object:
		members := make(map[string]any, len(n.Children))
		for _, member := range n.Children {
			members[member.Name] = member.Value()
		}
		return members
	}
	return nil
}

// AppendJSON appends the value as compact JSON. The text of a number is written as it is, unchecked.
func (n *Node) AppendJSON(out []byte) []byte {
	switch n.Kind {
	case Null:
		return append(out, "null"...)
	case String:
		return appendQuoted(out, n.Text)
	case Array:
		return append(n.appendChildren(append(out, '[')), ']')
	case Object:
		return append(n.appendChildren(append(out, '{')), '}')
	}
	return append(out, n.Text...)
}

func (n *Node) appendChildren(out []byte) []byte {
	for i, child := range n.Children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.Kind == Object {
			out = append(appendQuoted(out, child.Name), ':')
		}
		out = child.AppendJSON(out)
	}
	return out
}

func appendQuoted(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // it only reports the invalid UTF-8 that it replaced
	return out
}
