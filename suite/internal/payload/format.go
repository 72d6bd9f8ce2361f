package payload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime"
	"net/url"
	"strings"

	"github.com/idemspec/idemspec/internal/media"
)

// A format turns a body into a tree, and back.
type format interface {
	parse(body []byte) (*node, error)
	encode(root *node) []byte
}

var byteOrderMark = []byte("\uFEFF")

// chooseFormat goes by the Content-Type, and sets one if the sample has none.
func (r *Request) chooseFormat() (format, string, error) {
	text := bytes.TrimPrefix(r.raw, byteOrderMark)
	contentType := r.Header.Get("Content-Type")
	if contentType == "" {
		if len(r.raw) == 0 {
			return noBody{}, "", nil
		}
		contentType = media.Form
		if start := bytes.TrimSpace(text); len(start) > 0 && (start[0] == '{' || start[0] == '[') {
			contentType = media.JSON
		} else {
			r.raw = bytes.TrimRight(text, "\r\n")
		}
		r.Header.Set("Content-Type", contentType)
	}
	mediaType, parameters, err := mime.ParseMediaType(contentType)
	switch {
	case err != nil:
		return nil, "", fmt.Errorf("the Content-Type %q is malformed: %w", contentType, err)
	case mediaType == media.Form && bytes.HasPrefix(text, []byte("{")) && json.Valid(text):
		return jsonFormat{}, mediaType, nil // as curl -d labels it
	case mediaType == media.Form:
		return formFormat{}, mediaType, nil
	case len(r.raw) == 0:
		return noBody{}, mediaType, nil
	case media.IsJSON(mediaType):
		r.raw = text
		return jsonFormat{}, mediaType, nil
	case strings.HasPrefix(mediaType, "multipart/"):
		return multipartFormat{parameters["boundary"]}, mediaType, nil
	case strings.HasSuffix(mediaType, "xml"):
		return xmlFormat{}, mediaType, nil
	}
	return rawFormat{}, mediaType, nil
}

type noBody struct{}

func (noBody) parse([]byte) (*node, error) { return &node{kind: object}, nil }
func (noBody) encode(*node) []byte         { return nil }

// rawFormat takes the whole body as one file.
type rawFormat struct{}

func (rawFormat) parse(body []byte) (*node, error) { return &node{kind: File, text: string(body)}, nil }
func (rawFormat) encode(root *node) []byte         { return []byte(root.text) }

type formFormat struct{}

func (formFormat) parse(body []byte) (*node, error) { return parsePairs(string(body)), nil }
func (formFormat) encode(root *node) []byte         { return []byte(encodePairs(root)) }

// parsePairs keeps the order and the repeats that url.ParseQuery forgets.
func parsePairs(encoded string) *node {
	root := &node{kind: object}
	for pair := range strings.SplitSeq(encoded, "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			root.children = append(root.children, &node{
				name: unescape(name, url.QueryUnescape), text: unescape(value, url.QueryUnescape), escaped: value,
			})
		}
	}
	return root
}

func encodePairs(root *node) string {
	pairs := make([]string, len(root.children))
	for i, child := range root.children {
		pairs[i] = url.QueryEscape(child.name) + "=" + child.escape(url.QueryEscape, url.QueryUnescape)
	}
	return strings.Join(pairs, "&")
}

// parsePath names each segment by itself, which is how --vary can point at one.
func parsePath(escaped string) *node {
	root := &node{kind: object}
	for segment := range strings.SplitSeq(escaped, "/") {
		text := unescape(segment, url.PathUnescape)
		root.children = append(root.children, &node{name: text, text: text, escaped: segment})
	}
	return root
}

func encodePath(root *node) string {
	segments := make([]string, len(root.children))
	for i, child := range root.children {
		segments[i] = child.escape(url.PathEscape, url.PathUnescape)
	}
	return strings.Join(segments, "/")
}

// escape keeps the spelling of a value that was not changed. In a parameter's style, "," and "%2C" differ.
func (n *node) escape(encode func(string) string, decode func(string) (string, error)) string {
	if unescape(n.escaped, decode) == n.fieldText() {
		return n.escaped
	}
	return encode(n.fieldText())
}

// unescape takes a stray percent sign as itself, as servers do.
func unescape(text string, decode func(string) (string, error)) string {
	if decoded, err := decode(text); err == nil {
		return decoded
	}
	return text
}
