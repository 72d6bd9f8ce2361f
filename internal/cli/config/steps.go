package config

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/suite"
)

// Steps are requests or commands that run in order. In a file they are one text, a list, or a mapping that names each.
type Steps []step

type step struct{ name, line, dir string }

// Set adds one.
func (s *Steps) Set(line string) error {
	*s = append(*s, step{line: line})
	return nil
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (s *Steps) UnmarshalYAML(node *yaml.Node) (err error) {
	for _, item := range strictyaml.Items(node) {
		named := []member{{value: item}}
		if item.Kind != yaml.ScalarNode {
			if named, err = members(item); err != nil {
				return err
			}
		}
		for _, m := range named {
			// A line with JSON in it and no quotes around it reads as a mapping, with a name that has spaces.
			if m.value.Kind != yaml.ScalarNode || strings.Contains(m.name, " ") {
				return fmt.Errorf("line %d: a step is one text; put it in single quotes", m.value.Line)
			}
			*s = append(*s, step{name: m.name, line: m.value.Value})
		}
	}
	return nil
}

var requestLine = regexp.MustCompile(`(?s)^\s*(?:([A-Za-z]+)\s+)?((?:/|https?://)\S*)\s*(.*)$`)

// requests reads steps that are written 'METHOD URL BODY'.
func (r *Run) requests(flag string, given Steps) (steps []suite.Step, err error) {
	for _, g := range given {
		parts := requestLine.FindStringSubmatch(g.line)
		if parts == nil {
			return nil, fmt.Errorf(`%s: write a method, a URL and any body, such as 'POST /payments {"amount":100}'`, flag)
		}
		step := suite.Step{Name: g.name, Method: parts[1], URL: parts[2]}
		if parts[3] != "" {
			if step.Body, err = (Body{parts: parts[3:], dir: g.dir}).encode("", r.read); err != nil {
				return nil, fmt.Errorf("%s: %w", flag, err)
			}
		}
		steps = append(steps, step)
	}
	return steps, nil
}

func (r *Run) applySteps(o Operation, target *suite.Target) error {
	setup, err := r.requests("--setup", o.Request.Setup)
	between, betweenErr := r.requests("--between", o.Inputs.Between)
	var commands []suite.Step
	for _, g := range o.Request.SetupCmd {
		commands = append(commands, suite.Step{Name: g.name, Func: Command{g.line, g.dir}.setUp})
	}
	if setup = append(commands, setup...); setup != nil {
		target.Setup = setup
	}
	if between != nil {
		target.Between = between
	}
	return cmp.Or(err, betweenErr)
}
