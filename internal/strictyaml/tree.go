package strictyaml

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// Resolve returns the node that an alias names, or the content of a document. Any other node is itself.
func Resolve(node *yaml.Node) *yaml.Node {
	switch {
	case node.Kind == yaml.AliasNode:
		return node.Alias
	case node.Kind == yaml.DocumentNode && len(node.Content) == 1:
		return node.Content[0]
	}
	return node
}

// Items returns the items of a list, resolved. Any other value is a list of one.
func Items(node *yaml.Node) []*yaml.Node {
	if node = Resolve(node); node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	items := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		items[i] = Resolve(item)
	}
	return items
}

func isMerge(key *yaml.Node) bool { return key.Value == "<<" && key.ShortTag() == "!!merge" }

// Sources returns a mapping and then all that it merges with "<<", each once. Of two, the earlier wins.
func Sources(mapping *yaml.Node) []*yaml.Node {
	var sources []*yaml.Node
	seen := map[*yaml.Node]bool{}
	var add func(*yaml.Node)
	add = func(node *yaml.Node) {
		if seen[node] {
			return
		}
		seen[node], sources = true, append(sources, node)
		for pair := range slices.Chunk(node.Content, 2) {
			if node.Kind == yaml.MappingNode && isMerge(pair[0]) {
				for _, merged := range Items(pair[1]) {
					add(merged)
				}
			}
		}
	}
	add(mapping)
	return sources
}

// A Member is a name and its value.
type Member struct{ Key, Value *yaml.Node }

// Members returns those of a mapping in their order, and then the merged ones that it lacks. A name that one
// mapping repeats comes twice. A value may be an alias.
func Members(mapping *yaml.Node) (members []Member) {
	owners := map[string]*yaml.Node{}
	for _, source := range Sources(mapping) {
		for i := 0; source.Kind == yaml.MappingNode && i < len(source.Content); i += 2 {
			key := Resolve(source.Content[i])
			if owner := owners[key.Value]; !isMerge(key) && (owner == nil || owner == source) {
				owners[key.Value], members = source, append(members, Member{key, source.Content[i+1]})
			}
		}
	}
	return members
}
