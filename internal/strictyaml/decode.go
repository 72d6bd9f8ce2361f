package strictyaml

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// A few aliases could unfold into millions of values, or into themselves.
const (
	maxValues = 200_000
	maxDepth  = 100
)

// An Enum is a string type with a fixed set of values.
type Enum interface{ Choices() []string }

// Places remembers where each value stood, by its dotted path.
type Places struct {
	source string
	nodes  map[string]*yaml.Node
}

// Has reports whether the file stated a value at path.
func (p Places) Has(path string) bool { return p.nodes[path] != nil }

// Errorf returns an error at the place of path, or of the nearest value that holds it.
func (p Places) Errorf(path, format string, args ...any) error {
	holder := path
	for !p.Has(holder) && holder != "" {
		holder = holder[:max(strings.LastIndexByte(holder, '.'), 0)]
	}
	return p.errorAt(p.nodes[holder], path, fmt.Errorf(format, args...))
}

// errorAt adds the place to an error, if there is one.
func (p Places) errorAt(node *yaml.Node, path string, err error) error {
	if err == nil {
		return nil
	}
	place := p.source
	if node != nil && node.Line > 0 {
		place += fmt.Sprintf(":%d:%d", node.Line, node.Column)
	}
	if path != "" {
		place += ": " + path
	}
	return fmt.Errorf("%s: %w", place, err)
}

// Decode sets the fields of *target that node states, and leaves the others as they are. Lists are
// replaced, and one value stands for a list of one. A [yaml.Node] field keeps its node undecoded.
func Decode[T any](source string, node *yaml.Node, target *T) (Places, error) {
	d := decoder{Places: Places{source: source, nodes: map[string]*yaml.Node{}}}
	return d.Places, d.value(node, reflect.ValueOf(target).Elem(), "")
}

type decoder struct {
	Places
	values, depth int
}

func (d *decoder) value(node *yaml.Node, target reflect.Value, path string) error {
	node = Resolve(node)
	d.nodes[path] = node
	if err := d.count(node); err != nil {
		return err
	}
	if target.Type() == reflect.TypeFor[yaml.Node]() {
		target.Set(reflect.ValueOf(*node))
		return nil
	}
	if isNull(node) {
		// A name with nothing after it, as when its members are commented out, changes nothing. A written null clears.
		if node.Value != "" {
			target.SetZero()
		}
		return nil
	}
	if custom, ok := reflect.TypeAssert[yaml.Unmarshaler](target.Addr()); ok {
		return d.errorAt(node, path, custom.UnmarshalYAML(node))
	}
	_, isText := reflect.TypeAssert[encoding.TextUnmarshaler](target.Addr())
	switch kind := target.Kind(); {
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		return d.value(node, target.Elem(), path)
	case kind == reflect.Struct && !isText:
		return d.structure(node, target, path)
	case kind == reflect.Map && !isText:
		return d.mapping(node, target, path)
	case kind == reflect.Slice && !isText:
		return d.list(node, target, path)
	}
	return d.errorAt(node, path, scalar(node, target))
}

func (d *decoder) count(node *yaml.Node) error {
	if d.values++; d.values > maxValues {
		return d.errorAt(node, "", fmt.Errorf("more than %d values, with aliases unfolded", maxValues))
	}
	return nil
}

func (d *decoder) structure(node *yaml.Node, target reflect.Value, path string) error {
	names, indexes := fieldsOf(target.Type())
	return d.members(node, path, fold, func(key, value *yaml.Node) error {
		i := indexOf(names, key.Value)
		if i < 0 {
			return d.errorAt(key, path, fmt.Errorf("unknown field %q; %s", key.Value, Suggest(key.Value, names)))
		}
		return d.value(value, target.FieldByIndex(indexes[i]), join(path, names[i]))
	})
}

func (d *decoder) mapping(node *yaml.Node, target reflect.Value, path string) error {
	if target.IsNil() {
		target.Set(reflect.MakeMap(target.Type()))
	}
	return d.members(node, path, strings.TrimSpace, func(key, value *yaml.Node) error {
		element := reflect.New(target.Type().Elem()).Elem()
		err := d.value(value, element, join(path, key.Value))
		target.SetMapIndex(reflect.ValueOf(key.Value).Convert(target.Type().Key()), element)
		return err
	})
}

// members visits a mapping: first what it merges with "<<", then its own members, which so win.
func (d *decoder) members(node *yaml.Node, path string, same func(string) string, visit visitor) error {
	if d.depth++; d.depth > maxDepth {
		return d.errorAt(node, "", fmt.Errorf("it nests more than %d levels deep, with aliases unfolded", maxDepth))
	}
	defer func() { d.depth-- }()
	for _, source := range slices.Backward(Sources(node)) {
		if err := d.ownMembers(source, path, same, visit); err != nil {
			return err
		}
	}
	return nil
}

type visitor func(key, value *yaml.Node) error

func (d *decoder) ownMembers(node *yaml.Node, path string, same func(string) string, visit visitor) error {
	if node.Kind != yaml.MappingNode {
		return d.errorAt(node, path, errWanted("a mapping (name: value)"))
	}
	if err := d.count(node); err != nil {
		return err
	}
	seen := map[string]*yaml.Node{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if isMerge(key) {
			continue
		}
		if earlier := seen[same(key.Value)]; earlier != nil {
			err := fmt.Errorf("%q stands on line %d already; keep one of them", key.Value, earlier.Line)
			return d.errorAt(key, path, err)
		}
		seen[same(key.Value)] = key
		if err := visit(key, node.Content[i+1]); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) list(node *yaml.Node, target reflect.Value, path string) error {
	elements := Items(node)
	target.Set(reflect.MakeSlice(target.Type(), len(elements), len(elements)))
	for i, element := range elements {
		if err := d.value(element, target.Index(i), join(path, fmt.Sprint(i))); err != nil {
			return err
		}
	}
	return nil
}

func scalar(node *yaml.Node, target reflect.Value) error {
	if node.Kind != yaml.ScalarNode {
		return errWanted("a single value")
	}
	switch typed := target.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return typed.UnmarshalText([]byte(node.Value))
	case *time.Duration:
		var err error
		*typed, err = ParseDuration(node.Value)
		return err
	case Enum:
		i := indexOf(typed.Choices(), node.Value)
		if i < 0 {
			return fmt.Errorf("unknown value %q; %s", node.Value, Suggest(node.Value, typed.Choices()))
		}
		target.SetString(typed.Choices()[i])
		return nil
	}
	if target.Kind() == reflect.String {
		target.SetString(node.Value)
		return nil
	}
	// Quotes around a number or a boolean do not change what its author meant.
	plain := yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(strings.TrimSpace(node.Value))}
	isFraction := target.CanInt() && plain.ShortTag() == "!!float"
	if isFraction || plain.Decode(target.Addr().Interface()) != nil {
		return fmt.Errorf("%q is not %s", node.Value, wantedFor(target))
	}
	return nil
}

func wantedFor(target reflect.Value) string {
	switch {
	case target.Kind() == reflect.Bool:
		return "true or false"
	case target.CanFloat():
		return "a number"
	}
	return "a whole number"
}

func errWanted(what string) error { return fmt.Errorf("%s must stand here", what) }

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
