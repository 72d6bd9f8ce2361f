package config

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/cli/curl"
	"github.com/idemspec/idemspec/suite"
)

// suggestions are the settings that a new file offers, each with an example.
var suggestions = []struct{ key, example string }{
	{"counter", "/usage#/used"},
	{"otherTenant", `"Authorization: Bearer ${OTHER_TOKEN}"`},
	{"sameAccount", `"Authorization: Bearer ${SECOND_TOKEN}"`},
	{"otherUrl", "/refunds"},
	{"failingData", `"@failing.json"`},
	{"slowData", `"@slow.json"`},
	{"ttl", "24h"},
	{"cleanup", "DELETE {location}"},
}

// Starter returns a config file for the folder dir that holds the run's flags, and what a probe saw of its
// first target. Variables stand for the credentials; unset lists those that the environment lacks.
func (r *Run) Starter(seen *suite.Observation, dir string) (text []byte, unset []string, err error) {
	f := r.flags
	vars := newVariables(r.redactor)
	root := &yaml.Node{Kind: yaml.MappingNode}
	put(root, "version", &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(formatVersion)}).
		HeadComment = "Run with: idemspec check\n${NAME} comes from the environment, and is kept out of reports."
	for _, field := range f.fields {
		if !field.repeated || field.Key == "maxExecutions" || field.Key == "maxRequests" { // these are the probe's
			continue
		}
		node, err := f.starterValue(field, vars, dir)
		if err != nil {
			return nil, nil, err
		}
		if node != nil {
			put(root, field.Key, node)
		}
	}
	var observed, stated yaml.Node
	if err := errors.Join(observed.Encode(seen.Contract), stated.Encode(r.Suite.Targets[0].Contract)); err != nil {
		return nil, nil, err
	}
	subtract(&observed, &stated)
	if len(observed.Content) > 0 {
		compact(&observed, 0)
		put(root, "contract", &observed).HeadComment = "\nWhat the endpoint was seen to do. " +
			"Each fact is now checked: delete those that you do not promise."
	}

	var out bytes.Buffer
	if err := writeYAML(&out, root); err != nil {
		return nil, nil, err
	}
	f.writeAdvice(&out, seen.Unsafe)
	return out.Bytes(), vars.unset(), nil
}

func put(mapping *yaml.Node, name string, value *yaml.Node) (key *yaml.Node) {
	key = textNode(name)
	mapping.Content = append(mapping.Content, key, value)
	return key
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// starterValue returns what the flags say of one setting, or nil.
func (f *Flags) starterValue(field Field, vars variables, dir string) (*yaml.Node, error) {
	var texts []string
	for _, g := range f.given {
		if g.Key != field.Key {
			continue
		}
		var err error
		if g.text, err = movedTo(dir, g); err != nil {
			return nil, err
		}
		texts = append(texts, withVariables(vars.split(g), field))
	}
	if texts == nil {
		return nil, nil
	}
	last := texts[len(texts)-1]
	switch field.value.Interface().(type) {
	case Headers:
		return headersNode(texts), nil
	case []string:
		list := listNode(splitList(strings.Join(texts, ",")))
		list.Style = yaml.FlowStyle
		return list, nil
	case Texts, Commands, Steps:
		if len(texts) > 1 {
			return listNode(texts), nil
		}
	case Form, Params:
		return listNode(texts), nil
	case Body:
		return bodyNode(texts, field)
	case bool, int, float64:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: last}, nil
	}
	return textNode(last), nil
}

func listNode(texts []string) *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, text := range texts {
		list.Content = append(list.Content, textNode(text))
	}
	return list
}

// headersNode writes headers as a mapping, or as a list if one is empty or repeated.
func headersNode(lines []string) *yaml.Node {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	names := map[string]bool{}
	for _, line := range lines {
		if name, value, found := strings.Cut(line, ":"); found {
			names[strings.TrimSpace(name)] = true
			put(mapping, strings.TrimSpace(name), textNode(strings.TrimSpace(value)))
		}
	}
	if len(names) < len(lines) {
		return listNode(lines)
	}
	return mapping
}

func bodyNode(parts []string, field Field) (*yaml.Node, error) {
	if len(parts) == 1 {
		return textNode(parts[0]), nil
	}
	for i, part := range parts {
		var isFile bool
		if parts[i], isFile = cutFile(part); isFile {
			return nil, fmt.Errorf("a config file holds one --%s; join the parts in one file", field.Flag)
		}
	}
	return textNode(curl.Literal(strings.Join(parts, "&"))), nil
}

func withVariables(segments []segment, field Field) string {
	isCommand := commandKey.MatchString(field.Key)
	var text strings.Builder
	for _, p := range segments {
		switch {
		case p.variable != "" && isCommand:
			text.WriteString(inCommand(text.String(), p.variable))
		case p.variable != "":
			text.WriteString("${" + p.variable + "}")
		case isCommand:
			text.WriteString(p.text)
		default:
			text.WriteString(strings.ReplaceAll(p.text, "${", "$${"))
		}
	}
	return text.String()
}

// inCommand quotes a variable so that the shell expands it to one word, after the command's start so far.
func inCommand(before, name string) string {
	var open rune
	for _, r := range before {
		if r == open {
			open = 0
		} else if open == 0 && (r == '\'' || r == '"') {
			open = r
		}
	}
	switch open {
	case '"':
		return "${" + name + "}"
	case '\'':
		return `'"${` + name + `}"'`
	}
	return `"${` + name + `}"`
}

// movedTo returns a flag's value with the file that it names, if any, made relative to dir.
func movedTo(dir string, g given) (string, error) {
	switch g.value.Interface().(type) {
	case Path:
		return relativeTo(dir, g.text)
	case Body:
		if name, isFile := cutFile(g.text); isFile {
			name, err := relativeTo(dir, name)
			return "@" + name, err
		}
	case Form:
		if part, err := curl.ParsePart(g.text); err == nil && part.File != "" {
			part.File, err = relativeTo(dir, part.File)
			return part.String(), err
		}
	case string:
		if g.Key == "profile" && isContractFile(g.text) {
			return relativeTo(dir, g.text)
		}
	}
	return g.text, nil
}

func relativeTo(dir, name string) (string, error) {
	if name == "-" {
		return "", errors.New("a config file cannot name standard input; save the sample in a file")
	}
	if filepath.IsAbs(name) {
		return name, nil
	}
	from, fromErr := filepath.Abs(dir)
	to, toErr := filepath.Abs(name)
	relative, err := filepath.Rel(from, to)
	return filepath.ToSlash(relative), errors.Join(fromErr, toErr, err)
}

// subtract removes the facts on which a contract has spoken, so that what was seen never overrules it.
func subtract(observed, stated *yaml.Node) {
	spoken, _ := members(stated) // it was encoded from a struct
	var kept []*yaml.Node
	for pair := range slices.Chunk(observed.Content, 2) {
		if i := slices.IndexFunc(spoken, func(m member) bool { return m.name == pair[0].Value }); i >= 0 {
			if pair[1].Kind != yaml.MappingNode {
				continue
			}
			subtract(pair[1], spoken[i].value)
			if len(pair[1].Content) == 0 {
				continue
			}
		}
		kept = append(kept, pair...)
	}
	observed.Content = kept
}

// compact puts lists, and the mappings within a contract's parts, on one line each.
func compact(node *yaml.Node, depth int) {
	if node.Kind == yaml.SequenceNode || node.Kind == yaml.MappingNode && depth > 1 {
		node.Style = yaml.FlowStyle
	}
	for _, child := range node.Content {
		compact(child, depth+1)
	}
}

func (f *Flags) writeAdvice(out *bytes.Buffer, unsafe []string) {
	if len(unsafe) > 0 {
		out.WriteString("\n# Also seen, but unsafe, and so not recorded as expected:\n")
	}
	for _, behaviour := range unsafe {
		fmt.Fprintf(out, "#   - %s\n", strings.Join(strings.Fields(behaviour), " "))
	}
	heading := "\n# Each of these makes the run tell more, or leave less behind.\n"
	for _, s := range suggestions {
		if !f.has(s.key) {
			help, _, _ := strings.Cut(fieldNamed(Fields(), s.key).Help, ";")
			help, _, _ = strings.Cut(help, ", such as")
			fmt.Fprintf(out, "%s# %-53s # %s\n", heading, s.key+": "+s.example, help)
			heading = ""
		}
	}
}
