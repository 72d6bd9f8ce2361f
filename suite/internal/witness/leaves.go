package witness

import (
	"bytes"
	"encoding/xml"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-openapi/jsonpointer"
	"github.com/tidwall/gjson"

	"github.com/idemspec/idemspec/suite/internal/lexicon"
)

// Answers are looked into this far. What lies deeper is compared as one value.
const (
	maxDepth  = 32
	maxLeaves = 20_000
)

// A Leaf is a single value in a JSON or XML body.
type Leaf struct {
	Pointer string
	Value   string
	path    []string
	IsText  bool
}

// Name returns the words of the leaf's own name.
func (l Leaf) Name() string { return lexicon.Leaf(l.path) }

// IsSingle reports whether the leaf is a text, a number or a switch.
func (l Leaf) IsSingle() bool {
	return l.IsText || l.Value != "null" && !strings.ContainsAny(l.Value, "[{")
}

// Leaves returns the values of a JSON or XML body in order, or nil for any other body.
func Leaves(body []byte) []Leaf {
	body = bytes.TrimSpace(body)
	switch {
	case bytes.HasPrefix(body, []byte("<")) && !strings.HasPrefix(http.DetectContentType(body), "text/html"):
		return xmlLeaves(body)
	case gjson.ValidBytes(body):
		return appendJSON(nil, nil, gjson.ParseBytes(body))
	}
	return nil
}

func appendJSON(leaves []Leaf, path []string, value gjson.Result) []Leaf {
	if value.Type != gjson.JSON || len(path) == maxDepth || len(leaves) > maxLeaves {
		text := value.Raw
		if value.Type == gjson.String {
			text = value.Str
		}
		return append(leaves, newLeaf(path, text, value.Type == gjson.String))
	}
	index := 0
	value.ForEach(func(key, member gjson.Result) bool {
		name := key.Str
		if value.IsArray() {
			name = strconv.Itoa(index)
		}
		index++
		leaves = appendJSON(leaves, append(path, name), member)
		return true
	})
	if index == 0 {
		return append(leaves, newLeaf(path, value.Raw[:1]+value.Raw[len(value.Raw)-1:], false))
	}
	return leaves
}

func xmlLeaves(body []byte) (leaves []Leaf) {
	var path []string
	for decoder := xml.NewDecoder(bytes.NewReader(body)); len(leaves) < maxLeaves && len(path) < maxDepth; {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		switch token := token.(type) {
		case xml.StartElement:
			path = append(path, token.Name.Local)
			for _, attribute := range token.Attr {
				leaves = append(leaves, newLeaf(append(path, attribute.Name.Local), attribute.Value, true))
			}
		case xml.EndElement:
			path = path[:len(path)-1]
		case xml.CharData:
			if text := strings.TrimSpace(string(token)); text != "" {
				leaves = append(leaves, newLeaf(path, text, true))
			}
		}
	}
	return leaves
}

func newLeaf(path []string, value string, isText bool) Leaf {
	var pointer strings.Builder
	for _, name := range path {
		pointer.WriteString("/" + jsonpointer.Escape(name))
	}
	return Leaf{Pointer: pointer.String(), Value: value, path: slices.Clone(path), IsText: isText}
}

// Find returns the value at a JSON pointer, or "" if there is none or it is null.
func Find(leaves []Leaf, pointer string) string {
	for _, leaf := range leaves {
		if leaf.Pointer == pointer && (leaf.IsText || leaf.Value != "null") {
			return leaf.Value
		}
	}
	return ""
}

// Echo returns the leaf in which a body repeats the value of a request's field, which has a dotted name.
func Echo(body []byte, name, value string) (Leaf, bool) {
	for _, leaf := range Leaves(body) {
		if leaf.Value == value && strings.HasSuffix("."+strings.Join(leaf.path, "."), "."+name) {
			return leaf, true
		}
	}
	return Leaf{}, false
}

// At returns the JSON value at a pointer.
func At(body []byte, pointer string) gjson.Result {
	value := gjson.ParseBytes(body)
	for _, name := range strings.Split(pointer, "/")[1:] {
		value = value.Get(gjson.Escape(jsonpointer.Unescape(name)))
	}
	return value
}
