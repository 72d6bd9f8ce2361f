package payload

import (
	"errors"

	"github.com/idemspec/idemspec/internal/media"
)

type multipartFormat struct{ boundary string }

func (f multipartFormat) parse(body []byte) (*node, error) {
	parts, err := media.ReadParts(body, f.boundary)
	if err == nil && len(parts) == 0 {
		err = errors.New("it has no parts")
	}
	root := &node{kind: object}
	for _, part := range parts {
		child := &node{name: part.Name, text: string(part.Content), fileName: part.FileName, header: part.Header}
		if child.fileName != "" {
			child.kind = File
		}
		root.children = append(root.children, child)
	}
	return root, err
}

func (f multipartFormat) encode(root *node) []byte {
	parts := make([]media.Part, len(root.children))
	for i, child := range root.children {
		parts[i] = media.Part{
			Name: child.name, FileName: child.fileName, IsFile: child.fileName != "",
			Header: child.header, Content: []byte(child.fieldText()),
		}
	}
	body, _ := media.WriteParts(parts, f.boundary) // the boundary was read from a valid body
	return body
}
