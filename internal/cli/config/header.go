package config

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/internal/strictyaml"
)

// Headers are written "Name: value", or "Name;" if empty. A file may also hold a list of those, or a mapping.
type Headers http.Header

var invisible = regexp.MustCompile(`[\x{A0}\x{2000}-\x{200B}\x{202F}\x{FEFF}]`)

// Set adds one header. Its errors never quote a value, which may be a credential.
func (h *Headers) Set(line string) error {
	name, value, found := strings.Cut(line, ":")
	isEmpty := !found && strings.HasSuffix(line, ";")
	if isEmpty {
		name, found = strings.TrimSuffix(line, ";"), true
	}
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	_, credential := redact.CutScheme(value)
	switch {
	case !found || !httpguts.ValidHeaderFieldName(name):
		return errors.New("write a header as 'Name: value', in quotes")
	case !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("the value of %s holds a line break or another control character", name)
	case invisible.MatchString(value):
		return fmt.Errorf("the value of %s holds a no-break or invisible space; type it again by hand", name)
	case !isEmpty && (value == "" || strings.EqualFold(name, "Authorization") && credential == ""):
		return fmt.Errorf("%s has no value; is a variable unset? To send it empty, write '%[1]s;'", name)
	}
	if *h == nil {
		*h = Headers{}
	}
	http.Header(*h).Add(name, value)
	return nil
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (h *Headers) UnmarshalYAML(node *yaml.Node) error { return eachPair(node, ": ", h.Set) }

// Params are written "name=value". A file may also hold a list of those, or a mapping.
type Params map[string]string

// Set adds one parameter.
func (p *Params) Set(pair string) error {
	name, value, found := strings.Cut(pair, "=")
	if !found || name == "" {
		return errors.New("write a parameter as name=value")
	}
	*p = merged(*p, Params{name: value})
	return nil
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (p *Params) UnmarshalYAML(node *yaml.Node) error { return eachPair(node, "=", p.Set) }

// eachPair hands set each name and value that node holds, as a flag would give them.
func eachPair(node *yaml.Node, separator string, set func(string) error) error {
	for _, item := range strictyaml.Items(node) {
		if item.Kind == yaml.ScalarNode {
			if item.Value == "" {
				continue // an optional ${VARIABLE:-}
			}
			if err := set(item.Value); err != nil {
				return err
			}
			continue
		}
		pairs, err := members(item)
		if err != nil {
			return err
		}
		for _, pair := range pairs {
			for _, value := range strictyaml.Items(pair.value) {
				if value.Kind != yaml.ScalarNode {
					return fmt.Errorf("%s needs a single value; put it in quotes", pair.name)
				}
				if err := set(pair.name + separator + value.Value); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// merged returns a new map in which top wins.
func merged[M ~map[string]V, V any](base, top M) M {
	if len(base)+len(top) == 0 {
		return nil
	}
	all := make(M, len(base)+len(top))
	maps.Copy(all, base)
	maps.Copy(all, top)
	return all
}
