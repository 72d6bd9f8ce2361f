package oasread

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/media"
	"github.com/idemspec/idemspec/internal/schemas"
)

// valueOf returns a node as a JSON value. Numbers are exact, and dates stay text.
func valueOf(node *yaml.Node) any {
	switch {
	case node == nil:
		return nil
	case node.Kind == yaml.MappingNode:
		object := make(map[string]any, len(node.Content)/2)
		for name, member := range members(node) {
			object[name] = valueOf(member)
		}
		return object
	case node.Kind == yaml.SequenceNode:
		array := make([]any, len(node.Content))
		for i, item := range node.Content {
			array[i] = valueOf(item)
		}
		return array
	}
	switch node.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return isTrue(node)
	case "!!int", "!!float":
		return numberOf(node)
	}
	return node.Value
}

// numberOf reads YAML's other spellings of a number too (+1, .5, 0x1F). With a leading zero it is a code, such as 01234.
func numberOf(node *yaml.Node) any {
	if schemas.IsNumber(node.Value) {
		return json.Number(node.Value)
	}
	var number float64
	isCode := strings.HasPrefix(node.Value, "0") && strings.Trim(node.Value, "0123456789") == ""
	if isCode || node.Decode(&number) != nil || math.IsInf(number, 0) || math.IsNaN(number) {
		return node.Value
	}
	return json.Number(strconv.FormatFloat(number, 'f', -1, 64))
}

func layoutOf(node *yaml.Node) *schemas.Layout { return (*schemas.Layout)(orderOf(node)) }

func orderOf(node *yaml.Node) *media.Node {
	order := &media.Node{Kind: media.Object}
	for name, member := range members(node) {
		inner := orderOf(member)
		inner.Name, order.Children = name, append(order.Children, inner)
	}
	if node != nil && node.Kind == yaml.SequenceNode {
		order.Kind = media.Array
		for _, item := range node.Content {
			order.Children = append(order.Children, orderOf(item))
		}
	}
	return order
}

func extensionsOf(node *yaml.Node) map[string]any {
	var extensions map[string]any
	for name, value := range members(node) {
		if strings.HasPrefix(name, "x-") {
			if extensions == nil {
				extensions = map[string]any{}
			}
			extensions[name] = valueOf(value)
		}
	}
	return extensions
}

func floatOf(node *yaml.Node) *float64 {
	number, err := strconv.ParseFloat(text(node), 64)
	if err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
		return nil
	}
	return &number
}

func countOf(node *yaml.Node) *uint64 {
	if number := floatOf(node); number != nil && *number >= 0 {
		return new(uint64(min(*number, math.MaxInt32)))
	}
	return nil
}

func countOrZero(node *yaml.Node) uint64 {
	if count := countOf(node); count != nil {
		return *count
	}
	return 0
}
