package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// barePlaceholder matches those that may stand in JSON without quotes.
var barePlaceholder = regexp.MustCompile(`\{\{(number|[A-Za-z][\w-]*/[^{}\s]*)\}\}`)

// variable matches ${NAME}, ${NAME:-default}, and the $${ that stands for a plain ${.
var variable = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

// An expansion puts the environment into a file's values.
type expansion struct {
	source string
	used   map[string]string
	unset  []error
}

// Expand replaces the variables in the values of a file, and returns those that it used.
func Expand(source string, root *yaml.Node) (used map[string]string, err error) {
	e := expansion{source: source, used: map[string]string{}}
	e.walk(root)
	return e.used, errors.Join(e.unset...)
}

func (e *expansion) walk(node *yaml.Node) {
	restorePlaceholder(node)
	switch node.Kind {
	case yaml.ScalarNode:
		node.Value = variable.ReplaceAllStringFunc(node.Value, func(match string) string { return e.value(node, match) })
	case yaml.SequenceNode:
		for _, item := range node.Content {
			e.walk(item)
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			if commandKey.MatchString(pair[0].Value) {
				e.noteVariables(pair[1])
			} else {
				e.walk(pair[1])
			}
		}
	}
}

// commandKey matches the settings that are left for the shell to expand, so that a value never becomes code.
var commandKey = regexp.MustCompile(`(?i)^(token|restart|counter|setup|sign)[-_]?cmd$`)

func (e *expansion) noteVariables(commands *yaml.Node) {
	for _, match := range variable.FindAllStringSubmatch(commands.Value, -1) {
		e.used[match[1]] = os.Getenv(match[1])
	}
	for _, inner := range commands.Content {
		e.noteVariables(inner)
	}
}

func (e *expansion) value(node *yaml.Node, match string) string {
	if match == "$${" {
		return "${"
	}
	name, fallback, optional := strings.Cut(match[2:len(match)-1], ":-")
	// A secret that was pasted into a CI setting, or read from a file, often ends in a line break.
	value := strings.TrimRight(os.Getenv(name), "\r\n")
	if value == "" && !optional {
		e.unset = append(e.unset,
			fmt.Errorf("%s:%d: the environment variable %s is not set, or is empty", e.source, node.Line, name))
	}
	e.used[name] = value
	return cmp.Or(value, fallback)
}

// restorePlaceholder turns an unquoted {{name}}, which YAML reads as a mapping in a mapping, back into text.
func restorePlaceholder(node *yaml.Node) {
	onlyKey := func(n *yaml.Node) *yaml.Node {
		if n.Kind != yaml.MappingNode || len(n.Content) != 2 || n.Content[1].ShortTag() != "!!null" {
			return &yaml.Node{}
		}
		return n.Content[0]
	}
	name := onlyKey(onlyKey(node))
	if name.Kind != yaml.ScalarNode {
		return
	}
	node.Kind, node.Tag, node.Style, node.Content, node.Value = yaml.ScalarNode, "!!str", 0, nil, "{{"+name.Value+"}}"
	if barePlaceholder.MatchString(node.Value) {
		node.Tag = "!!int"
	}
}
