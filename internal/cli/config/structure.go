package config

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/internal/strictyaml"
)

// The limits on a body that is written as YAML. They stop a few aliases from unfolding into a huge one.
const (
	maxStructureSize  = 4 << 20
	maxStructureDepth = 100
)

// structureOf reads a body that is written as YAML, with its members in their order and its numbers digit for digit.
func structureOf(root *yaml.Node) (*media.Node, error) {
	size := 0
	return strictyaml.ToJSON(root, maxStructureDepth, func(node *yaml.Node, _ bool) error {
		if size += len(node.Value) + 1; size > maxStructureSize {
			return fmt.Errorf("with aliases unfolded it is larger than %d MiB; give it as '@FILE'", maxStructureSize>>20)
		}
		switch node.ShortTag() {
		case "!!int", "!!float":
			if !barePlaceholder.MatchString(node.Value) && !schemas.IsNumber(node.Value) {
				return fmt.Errorf("line %d: %s is no JSON number; put it in quotes if it is text", node.Line, node.Value)
			}
		case "!!map":
			for pair := range slices.Chunk(node.Content, 2) {
				size += len(strictyaml.Resolve(pair[0]).Value)
			}
			return checkMapping(node)
		}
		return nil
	})
}

var keepPlaceholders = strings.NewReplacer("%7B%7B", "{{", "%7D%7D", "}}")

// appendForm appends a structure as a form, nested as in "items[0][price]=5". It stops once that is too large.
func appendForm(out []byte, name string, value *media.Node) []byte {
	if value.Kind < media.Array {
		if len(out) > 0 {
			out = append(out, '&')
		}
		out = append(out, name+"="...)
		if value.Kind != media.Null {
			out = append(out, keepPlaceholders.Replace(url.QueryEscape(value.Text))...)
		}
	}
	for i, child := range value.Children {
		inner := url.QueryEscape(child.Name)
		if value.Kind == media.Array {
			inner = strconv.Itoa(i)
		}
		if name != "" {
			inner = name + "[" + inner + "]"
		}
		if len(out) <= maxBodySize {
			out = appendForm(out, inner, child)
		}
	}
	return out
}
