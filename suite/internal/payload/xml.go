package payload

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// xmlFormat sees a document as the texts of its elements, each named by its element, with the markup
// between them kept as it was in nameless nodes.
type xmlFormat struct{}

func (xmlFormat) parse(body []byte) (*node, error) {
	root := &node{kind: array}
	decoder := xml.NewDecoder(bytes.NewReader(body))
	var element string
	for copied := int64(0); ; {
		start := decoder.InputOffset()
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			root.children = append(root.children, &node{kind: Null, text: string(body[copied:])})
			return root, nil
		}
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			element = token.Name.Local
		case xml.CharData:
			if strings.TrimSpace(string(token)) != "" {
				markup := &node{kind: Null, text: string(body[copied:start])}
				root.children = append(root.children, markup, &node{name: element, text: string(token)})
				copied = decoder.InputOffset()
			}
		}
	}
}

func (xmlFormat) encode(root *node) []byte {
	var body bytes.Buffer
	for _, child := range root.children {
		if child.kind == Null {
			body.WriteString(child.text)
		} else {
			_ = xml.EscapeText(&body, []byte(child.text)) // a buffer takes every write
		}
	}
	return body.Bytes()
}
