package oasread

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxSize bounds the bytes of a document, all its files together.
	MaxSize = 64 << 20
	// maxDepth bounds the nesting of a file, and the length of a chain of references.
	maxDepth = 256
	// maxUnfolded bounds the values that YAML aliases may add to a file.
	maxUnfolded = 2_000_000
)

var errTooDeep = fmt.Errorf("values are nested more than %d deep", maxDepth)

// parse reads YAML or JSON into a tree that has no aliases or merges left.
func parse(name string, text []byte) (*yaml.Node, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return parseYAML(name, text)
	}
	// Not all JSON is YAML to its parser (tabs, "\/", surrogate pairs), and not all that starts with a brace is JSON.
	root, notJSON := parseJSON(name, text)
	if notJSON == nil {
		return root, nil
	}
	if root, err := parseYAML(name, text); err == nil {
		return root, nil
	}
	return nil, notJSON
}

func parseYAML(name string, text []byte) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(document.Content) == 0 {
		return nil, fmt.Errorf("%s is empty", name)
	}
	u := unfolder{sizes: map[*yaml.Node]extent{}}
	if _, err := u.unfold(document.Content[0], 0); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, u.line, err)
	}
	return document.Content[0], nil
}

// An unfolder replaces each alias with the node that it names, which is shared and not copied.
type unfolder struct {
	sizes map[*yaml.Node]extent // of the anchored nodes that are done
	added int
	line  int
}

type extent struct{ values, depth int }

func (u *unfolder) unfold(node *yaml.Node, depth int) (extent, error) {
	u.line = node.Line
	size := extent{values: 1}
	if node.Kind == yaml.AliasNode {
		var done bool
		if size, done = u.sizes[node.Alias]; !done {
			return size, fmt.Errorf("the alias *%s stands inside its own anchor; use $ref for a cycle", node.Value)
		}
		if u.added += size.values; u.added > maxUnfolded {
			return size, fmt.Errorf("aliases unfold into more than %d values", maxUnfolded)
		}
	}
	if depth+size.depth > maxDepth {
		return size, errTooDeep
	}
	for i, child := range node.Content {
		inner, err := u.unfold(child, depth+1)
		if err != nil {
			return size, err
		}
		size = extent{size.values + inner.values, max(size.depth, inner.depth+1)}
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
		}
	}
	applyMerges(node)
	if node.Anchor != "" {
		u.sizes[node] = size
	}
	return size, nil
}

// applyMerges replaces each "<<" of a mapping with the members that the mapping does not have itself.
func applyMerges(node *yaml.Node) {
	if get(node, "<<") == nil {
		return
	}
	own := *node
	node.Content = nil
	seen := map[string]bool{"<<": true}
	for _, from := range append([]*yaml.Node{&own}, list(get(&own, "<<"))...) {
		for i := 0; isMapping(from) && i < len(from.Content); i += 2 {
			if name := from.Content[i].Value; !seen[name] {
				seen[name] = true
				node.Content = append(node.Content, from.Content[i:i+2]...)
			}
		}
	}
}

func parseJSON(name string, text []byte) (*yaml.Node, error) {
	p := jsonParser{text: text, line: 1}
	p.decoder = jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	root, err := p.value()
	if err == nil {
		if _, end := p.decoder.ReadToken(); !errors.Is(end, io.EOF) {
			err = errors.New("text follows the end of the document")
		}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		p.advance(int(syntax.ByteOffset))
		err = syntax.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", name, p.line, err)
	}
	return root, nil
}

type jsonParser struct {
	decoder                 *jsontext.Decoder
	text                    []byte
	offset, line, lineStart int
}

func (p *jsonParser) value() (*yaml.Node, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	p.advance(p.offset + len(p.text[p.offset:]) - len(bytes.TrimLeft(p.text[p.offset:], " \t\r\n,:]}")))
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line, Column: p.offset - p.lineStart + 1}
	p.advance(int(p.decoder.InputOffset()))
	switch token.Kind() {
	case '{':
		node.Kind = yaml.MappingNode
	case '[':
		node.Kind = yaml.SequenceNode
	case '"':
		node.Tag, node.Style, node.Value = "!!str", yaml.DoubleQuotedStyle, token.String()
		return node, nil
	default:
		node.Value = token.String()
		return node, nil
	}
	if p.decoder.StackDepth() > maxDepth {
		return nil, errTooDeep
	}
	for kind := p.decoder.PeekKind(); kind != '}' && kind != ']'; kind = p.decoder.PeekKind() {
		child, err := p.value()
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = p.decoder.ReadToken()
	return node, err
}

func (p *jsonParser) advance(offset int) {
	passed := p.text[p.offset:max(p.offset, min(offset, len(p.text)))]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		p.line += bytes.Count(passed, []byte("\n"))
		p.lineStart = p.offset + last + 1
	}
	p.offset += len(passed)
}

// The accessors below take nil, and a node of the wrong kind, for one that says nothing.

func isMapping(node *yaml.Node) bool { return node != nil && node.Kind == yaml.MappingNode }

func isNull(node *yaml.Node) bool { return node == nil || node.ShortTag() == "!!null" }

func members(node *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		for i := 0; isMapping(node) && i < len(node.Content); i += 2 {
			if !yield(node.Content[i].Value, node.Content[i+1]) {
				return
			}
		}
	}
}

// get returns a member. Of two with one name it takes the last, as JSON parsers do.
func get(node *yaml.Node, name string) (found *yaml.Node) {
	for key, value := range members(node) {
		if key == name {
			found = value
		}
	}
	return found
}

// list returns the items of a sequence. One value stands for a list of one.
func list(node *yaml.Node) []*yaml.Node {
	switch {
	case isNull(node):
		return nil
	case node.Kind == yaml.SequenceNode:
		return node.Content
	}
	return []*yaml.Node{node}
}

func text(node *yaml.Node) string {
	if isNull(node) {
		return ""
	}
	return node.Value
}

func texts(node *yaml.Node) []string {
	var all []string
	for _, item := range list(node) {
		all = append(all, item.Value)
	}
	return all
}

func isTrue(node *yaml.Node) bool { return strings.EqualFold(text(node), "true") }

func isFalse(node *yaml.Node) bool { return strings.EqualFold(text(node), "false") }
