package config

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

// maxDepth stops an alias that refers to itself.
const maxDepth = 100

var errTooDeep = fmt.Errorf("it is nested more than %d deep", maxDepth)

type member struct {
	name  string
	value *yaml.Node
}

func writeYAML(out io.Writer, root *yaml.Node) error {
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(root), encoder.Close())
}

func unaliased(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// listed returns the items of a list. Any other value is a list of one.
func listed(node *yaml.Node) []*yaml.Node {
	node = unaliased(node)
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	items := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		items[i] = unaliased(item)
	}
	return items
}

// members returns a mapping's members in their order, and then those that it merges with "<<".
func members(mapping *yaml.Node) ([]member, error) {
	var all []member
	owners, queued := map[string]*yaml.Node{}, map[*yaml.Node]bool{mapping: true}
	for queue := []*yaml.Node{mapping}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		if node.Kind != yaml.MappingNode {
			return nil, fmt.Errorf("line %d: a mapping (name: value) must stand here", node.Line)
		}
		for pair := range slices.Chunk(node.Content, 2) {
			key := unaliased(pair[0])
			switch {
			case key.ShortTag() == "!!merge":
				for _, source := range listed(pair[1]) {
					if !queued[source] {
						queued[source], queue = true, append(queue, source)
					}
				}
			case key.Kind != yaml.ScalarNode:
				return nil, fmt.Errorf("line %d: a name must stand here; put text that starts with { in quotes", key.Line)
			case owners[key.Value] == node:
				return nil, fmt.Errorf("line %d: %q stands twice; keep one of them", key.Line, key.Value)
			case owners[key.Value] == nil:
				owners[key.Value], all = node, append(all, member{key.Value, unaliased(pair[1])})
			}
		}
	}
	return all, nil
}
