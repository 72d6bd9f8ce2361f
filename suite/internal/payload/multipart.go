package payload

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"mime/multipart"
	"net/textproto"
	"strings"
)

type multipartFormat struct{ boundary string }

func (f multipartFormat) parse(body []byte) (*node, error) {
	root := &node{kind: object}
	for reader := multipart.NewReader(bytes.NewReader(body), f.boundary); ; {
		part, err := reader.NextRawPart()
		if errors.Is(err, io.EOF) && len(root.children) > 0 {
			return root, nil
		}
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		child := &node{name: part.FormName(), text: string(content), fileName: part.FileName(), header: part.Header}
		if child.fileName != "" {
			child.kind = File
		}
		root.children = append(root.children, child)
	}
}

// encode drops errors: a buffer takes every write, and the boundary was read from a valid body.
func (f multipartFormat) encode(root *node) []byte {
	var body bytes.Buffer
	writer := multipart.NewWriter(&body)
	_ = writer.SetBoundary(f.boundary)
	for _, child := range root.children {
		header := textproto.MIMEHeader{}
		maps.Copy(header, child.header)
		disposition := `form-data; name="` + quotes.Replace(child.name) + `"`
		if child.fileName != "" {
			disposition = multipart.FileContentDisposition(child.name, child.fileName)
		}
		header.Set("Content-Disposition", disposition)
		part, _ := writer.CreatePart(header)
		_, _ = io.WriteString(part, child.text)
	}
	_ = writer.Close()
	return body.Bytes()
}

var quotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
