package payload

import (
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/idemspec/idemspec/internal/media"
)

// MaxDepth is how deeply a sample may nest.
const MaxDepth = 100

// jsonFormat writes compact JSON. Its fields choose other spellings of the same value.
type jsonFormat struct{ spaced, escaped bool }

var (
	kindsFromJSON = [...]Kind{
		media.String: Text, media.Number: Number, media.Bool: Bool, media.Null: Null,
		media.Object: object, media.Array: array,
	}
	kindsInJSON = [...]media.Kind{
		Text: media.String, File: media.String, Number: media.Number, Bool: media.Bool, Null: media.Null,
		object: media.Object, array: media.Array,
	}
)

func (jsonFormat) parse(body []byte) (*node, error) {
	root, err := media.ReadJSON(body, media.JSONOptions{MaxDepth: MaxDepth})
	if err != nil {
		return nil, err
	}
	return fromJSON(root), nil
}

func fromJSON(value *media.Node) *node {
	n := &node{name: value.Name, kind: kindsFromJSON[value.Kind], text: value.Text}
	for i, child := range value.Children {
		if n.children = append(n.children, fromJSON(child)); n.kind == array {
			n.children[i].name = strconv.Itoa(i)
		}
	}
	return n
}

func (f jsonFormat) encode(root *node) []byte {
	text := jsontext.Value(f.toJSON(root).AppendJSON(nil))
	if f.spaced {
		_ = text.Indent() // what is no JSON stays as it is
	}
	return text
}

func (f jsonFormat) toJSON(n *node) *media.Node {
	value := &media.Node{Name: n.name, Kind: kindsInJSON[n.kind], Text: n.text}
	if f.escaped && n.kind == Text && n.text != "" && !hasStandIn(n.text) {
		value.Kind, value.Text = media.Number, withFirstEscaped(n.text) // a number's text is written as it is
	}
	for _, child := range n.children {
		value.Children = append(value.Children, f.toJSON(child))
	}
	return value
}

// withFirstEscaped returns a JSON string whose first character is a \u escape.
func withFirstEscaped(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	escaped := []byte(`"`)
	for _, unit := range utf16.AppendRune(nil, first) {
		escaped = fmt.Appendf(escaped, `\u%04x`, unit)
	}
	rest := media.Node{Kind: media.String, Text: text[size:]}
	return string(escaped) + string(rest.AppendJSON(nil)[1:])
}
