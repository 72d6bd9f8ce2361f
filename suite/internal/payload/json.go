package payload

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply a sample may nest.
const MaxDepth = 100

// jsonFormat writes compact JSON. Its fields choose other spellings of the same value.
type jsonFormat struct{ spaced, escaped bool }

func (jsonFormat) parse(body []byte) (*node, error) {
	decoder := jsontext.NewDecoder(bytes.NewReader(body))
	root, err := readJSON(decoder)
	if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("more text follows the value that ends at byte %d", decoder.InputOffset())
	}
	return root, nil
}

func readJSON(decoder *jsontext.Decoder) (*node, error) {
	if decoder.StackDepth() > MaxDepth {
		return nil, fmt.Errorf("it nests more than %d levels deep", MaxDepth)
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	kinds := map[jsontext.Kind]Kind{'"': Text, '0': Number, 't': Bool, 'f': Bool, 'n': Null, '{': object, '[': array}
	n := &node{kind: kinds[token.Kind()], text: token.String()}
	if n.kind < object {
		return n, nil
	}
	for next := decoder.PeekKind(); next != '}' && next != ']'; next = decoder.PeekKind() {
		name := strconv.Itoa(len(n.children))
		if n.kind == object {
			if token, err = decoder.ReadToken(); err != nil {
				return nil, err
			}
			name = token.String()
		}
		child, err := readJSON(decoder)
		if err != nil {
			return nil, err
		}
		child.name, n.children = name, append(n.children, child)
	}
	_, err = decoder.ReadToken()
	return n, err
}

func (f jsonFormat) encode(root *node) []byte { return f.appendValue(nil, root) }

func (f jsonFormat) appendValue(out []byte, n *node) []byte {
	switch n.kind {
	case Text:
		return appendString(out, n.text, f.escaped && !hasStandIn(n.text))
	case object:
		return append(f.appendChildren(append(out, '{'), n), '}')
	case array:
		return append(f.appendChildren(append(out, '['), n), ']')
	}
	return append(out, n.text...)
}

func (f jsonFormat) appendChildren(out []byte, parent *node) []byte {
	for i, child := range parent.children {
		if i > 0 {
			out = append(out, ',')
		}
		if f.spaced {
			out = append(out, "\n \t"...)
		}
		if parent.kind == object {
			out = append(appendString(out, child.name, false), ':')
		}
		out = f.appendValue(out, child)
	}
	return out
}

// appendString can spell the first character as a \u escape.
func appendString(out []byte, text string, escapeFirst bool) []byte {
	if runes := []rune(text[:min(len(text), unicode.MaxASCII)]); escapeFirst && len(runes) > 0 {
		out = append(out, '"')
		for _, unit := range utf16.Encode(runes[:1]) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
		return append(out, appendString(nil, text[len(string(runes[0])):], false)[1:]...)
	}
	out, _ = jsontext.AppendQuote(out, text) // it only reports the invalid UTF-8 that it replaced
	return out
}
