package config

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

type member struct {
	name  string
	value *yaml.Node
}

func writeYAML(out io.Writer, root *yaml.Node) error {
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(root), encoder.Close())
}

// members returns a mapping's members in their order, and then those that it merges with "<<".
func members(mapping *yaml.Node) (all []member, err error) {
	for _, source := range strictyaml.Sources(mapping) {
		if err := checkMapping(source); err != nil {
			return nil, err
		}
	}
	for _, m := range strictyaml.Members(mapping) {
		all = append(all, member{m.Key.Value, strictyaml.Resolve(m.Value)})
	}
	return all, nil
}

func checkMapping(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: a mapping (name: value) must stand here", node.Line)
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := strictyaml.Resolve(pair[0])
		switch {
		case key.Kind != yaml.ScalarNode:
			return fmt.Errorf("line %d: a name must stand here; put text that starts with { in quotes", key.Line)
		case seen[key.Value] && key.Value != "<<":
			return fmt.Errorf("line %d: %q stands twice; keep one of them", key.Line, key.Value)
		}
		seen[key.Value] = true
	}
	return nil
}
