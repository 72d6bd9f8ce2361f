package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxStructureSize stops a few aliases from unfolding into a huge body.
const maxStructureSize = 4 << 20

// writeJSON writes YAML as JSON, with its members in their order and its numbers digit for digit.
func writeJSON(out *bytes.Buffer, node *yaml.Node, depth int) error {
	switch {
	case depth > maxDepth:
		return errTooDeep
	case out.Len() > maxStructureSize:
		return fmt.Errorf("with aliases unfolded it is larger than %d MiB; give it as '@FILE'", maxStructureSize>>20)
	case node.Kind == yaml.ScalarNode:
		return writeScalar(out, node)
	}
	children, err := childrenOf(node)
	if err != nil {
		return err
	}
	brackets := "[]"
	if node.Kind == yaml.MappingNode {
		brackets = "{}"
	}
	out.WriteByte(brackets[0])
	for i, child := range children {
		if i > 0 {
			out.WriteByte(',')
		}
		if node.Kind == yaml.MappingNode {
			writeString(out, child.name)
			out.WriteByte(':')
		}
		if err := writeJSON(out, child.value, depth+1); err != nil {
			return err
		}
	}
	return out.WriteByte(brackets[1])
}

func writeScalar(out *bytes.Buffer, node *yaml.Node) error {
	switch node.ShortTag() {
	case "!!null":
		out.WriteString("null")
	case "!!bool":
		out.WriteString(strings.ToLower(node.Value))
	case "!!int", "!!float":
		if node.Value != numberPlaceholder && !json.Valid([]byte(node.Value)) {
			return fmt.Errorf("line %d: %s is no JSON number; put it in quotes if it is text", node.Line, node.Value)
		}
		out.WriteString(node.Value)
	default:
		writeString(out, node.Value)
	}
	return nil
}

func writeString(out *bytes.Buffer, text string) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string in memory always encodes
	out.Truncate(out.Len() - len("\n"))
}

var keepPlaceholders = strings.NewReplacer("%7B%7B", "{{", "%7D%7D", "}}")

// writeForm writes YAML that [writeJSON] has accepted as a form, nested as in "items[0][price]=5".
func writeForm(out *bytes.Buffer, name string, node *yaml.Node) error {
	if out.Len() > maxBodySize {
		return errTooLarge
	}
	if node.Kind == yaml.ScalarNode {
		if out.Len() > 0 {
			out.WriteByte('&')
		}
		out.WriteString(name + "=")
		if node.ShortTag() != "!!null" {
			out.WriteString(keepPlaceholders.Replace(url.QueryEscape(node.Value)))
		}
		return nil
	}
	children, err := childrenOf(node)
	if err != nil {
		return err
	}
	for _, child := range children {
		inner := url.QueryEscape(child.name)
		if name != "" {
			inner = name + "[" + inner + "]"
		}
		if err := writeForm(out, inner, child.value); err != nil {
			return err
		}
	}
	return nil
}

// childrenOf returns the members of a mapping, or the items of a list under their indexes.
func childrenOf(node *yaml.Node) ([]member, error) {
	if node.Kind != yaml.SequenceNode {
		return members(node)
	}
	var items []member
	for i, item := range listed(node) {
		items = append(items, member{strconv.Itoa(i), item})
	}
	return items, nil
}
