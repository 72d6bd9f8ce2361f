package strictyaml

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/media"
)

// ToJSON copies a node, with its aliases and merges unfolded. Numbers keep their spelling, and dates are text.
//
// Visit sees each node before it is read, and is told whether that is by way of an alias or a merge. It must bound
// their number: a few aliases can unfold into billions.
func ToJSON(node *yaml.Node, maxDepth int, visit func(node *yaml.Node, again bool) error) (*media.Node, error) {
	return converter{maxDepth: maxDepth, visit: visit}.convert(node)
}

// A converter is passed by value, so that its state is that of the path to one node.
type converter struct {
	visit           func(*yaml.Node, bool) error
	depth, maxDepth int
	alias           string
}

var unnamed = &yaml.Node{}

var scalarKinds = map[string]media.Kind{
	"!!null": media.Null, "!!bool": media.Bool, "!!int": media.Number, "!!float": media.Number,
}

func (c converter) convert(node *yaml.Node) (*media.Node, error) {
	if node.Kind == yaml.AliasNode {
		c.alias, node = node.Value, node.Alias
	}
	if err := c.enter(node); err != nil {
		return nil, err
	}
	c.depth++
	value := &media.Node{Kind: media.String, At: positionOf(node), Text: node.Value}
	var children []Member
	switch node.Kind {
	case yaml.MappingNode:
		value.Kind, children = media.Object, Members(node)
	case yaml.SequenceNode:
		value.Kind = media.Array
		for _, item := range node.Content {
			children = append(children, Member{Key: unnamed, Value: item})
		}
	default:
		if kind, known := scalarKinds[node.ShortTag()]; known {
			value.Kind = kind
		}
		if value.Kind == media.Bool {
			value.Text = strings.ToLower(value.Text)
		}
	}
	for _, member := range children {
		child, err := c.convert(member.Value)
		if err != nil {
			return nil, err
		}
		child.Name, child.NameAt = member.Key.Value, positionOf(member.Key)
		value.Children = append(value.Children, child)
	}
	return value, nil
}

func positionOf(node *yaml.Node) media.Position {
	return media.Position{Line: int32(node.Line), Column: int32(node.Column)}
}

func (c converter) enter(node *yaml.Node) error {
	switch {
	case c.depth > c.maxDepth && c.alias != "":
		return fmt.Errorf("line %d: it is nested more than %d deep; see whether the alias *%s stands inside its own anchor",
			node.Line, c.maxDepth, c.alias)
	case c.depth > c.maxDepth:
		return fmt.Errorf("line %d: it is nested more than %d deep", node.Line, c.maxDepth)
	case node.Kind != yaml.MappingNode:
		return c.visit(node, c.alias != "")
	}
	for _, source := range Sources(node) {
		if err := c.visit(source, c.alias != "" || source != node); err != nil {
			return err
		}
	}
	return nil
}

// FromJSON returns a value as a YAML node, with its places.
func FromJSON(value *media.Node) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: value.Text, Line: int(value.At.Line), Column: int(value.At.Column)}
	switch value.Kind {
	case media.String:
		node.Tag = "!!str"
	case media.Array:
		node.Kind = yaml.SequenceNode
	case media.Object:
		node.Kind = yaml.MappingNode
	}
	for _, child := range value.Children {
		if value.Kind == media.Object {
			key := media.Node{Kind: media.String, Text: child.Name, At: child.NameAt}
			node.Content = append(node.Content, FromJSON(&key))
		}
		node.Content = append(node.Content, FromJSON(child))
	}
	return node
}
