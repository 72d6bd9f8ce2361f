package schemas

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

const (
	// maxFormDepth bounds the brackets in a field's name.
	maxFormDepth = 32
	// maxRetyped bounds the alternatives that are tried for one form.
	maxRetyped = 100_000
)

// FromForm turns fields such as a[b][0]=c into a JSON object, typed as far as the schema says.
// What does not fit its type stays text, for validation to name.
func FromForm(schema *openapi3.Schema, fields url.Values) (map[string]any, error) {
	root := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		path := splitBrackets(name)
		if schema != nil && schema.Properties[name] != nil {
			path = []string{name}
		}
		if len(path) > maxFormDepth {
			return nil, fmt.Errorf("the field %.40s… is nested more than %d deep", name, maxFormDepth)
		}
		for i, value := range fields[name] {
			if !insert(root, path, i, value) {
				return nil, fmt.Errorf("the field %s is given both as a value and with members", name)
			}
		}
	}
	var t typer
	object, _ := t.value(schema, root).(map[string]any)
	if object == nil {
		object = t.object(nil, root)
	}
	return object, nil
}

func splitBrackets(name string) []string {
	head, rest, found := strings.Cut(name, "[")
	if !found || head == "" || !strings.HasSuffix(rest, "]") {
		return []string{name}
	}
	return append([]string{head}, strings.Split(strings.TrimSuffix(rest, "]"), "][")...)
}

// insert puts the nth value of a field into a tree of maps, whose leaves are lists of text. Empty brackets stand for n.
func insert(tree map[string]any, path []string, n int, value string) bool {
	name := path[0]
	if name == "" {
		name = strconv.Itoa(n)
	}
	if len(path) == 1 {
		texts, isLeaf := tree[name].([]string)
		if !isLeaf && tree[name] != nil {
			return false
		}
		tree[name] = append(texts, value)
		return true
	}
	if tree[name] == nil {
		tree[name] = map[string]any{}
	}
	inner, isTree := tree[name].(map[string]any)
	return isTree && insert(inner, path[1:], n, value)
}

// FromText returns what a parameter's texts stand for. Several are an array.
func FromText(schema *openapi3.Schema, texts ...string) any {
	var t typer
	return t.value(schema, texts)
}

// A typer gives types to a tree of text.
type typer struct{ retyped int }

func (t *typer) value(schema *openapi3.Schema, raw any) any {
	if schema == nil || !isCombined(schema) {
		return t.as(schema, raw)
	}
	var nearest any
	best := -1
	for _, shape := range Shapes(schema) {
		typed := t.as(shape, raw)
		var c checker
		v := c.value(schema, typed)
		if t.retyped++; v == nil || t.retyped > maxRetyped {
			return typed
		}
		if v.progress() > best {
			nearest, best = typed, v.progress()
		}
	}
	return nearest
}

func (t *typer) as(flat *openapi3.Schema, raw any) any {
	kind := TypeFor(flat)
	if tree, isTree := raw.(map[string]any); isTree {
		if items, ok := inOrder(tree); ok && kind != openapi3.TypeObject {
			return t.array(flat, items)
		}
		return t.object(flat, tree)
	}
	texts, _ := raw.([]string)
	if len(texts) == 1 {
		if value, ok := scalar(flat, kind, texts[0]); ok {
			return value
		}
	}
	items := make([]any, len(texts))
	for i := range texts {
		items[i] = texts[i : i+1]
	}
	return t.array(flat, items)
}

// scalar reads one text. It fails only if that is an item of an array.
func scalar(flat *openapi3.Schema, kind, text string) (any, bool) {
	if flat == nil || flat.Type.Includes(openapi3.TypeString) {
		return text, true
	}
	switch kind {
	case openapi3.TypeInteger, openapi3.TypeNumber:
		if IsNumber(text) {
			return json.Number(text), true
		}
	case openapi3.TypeBoolean:
		if truth, err := strconv.ParseBool(text); err == nil {
			return truth, true
		}
	case openapi3.TypeObject, openapi3.TypeArray:
		if value, ok := ParseJSON([]byte(text)); ok && typeOf(value) == kind {
			return value, true
		}
	}
	if text == "" && flat.Nullable {
		return nil, true
	}
	return text, kind != openapi3.TypeArray
}

func (t *typer) object(flat *openapi3.Schema, tree map[string]any) map[string]any {
	object := make(map[string]any, len(tree))
	for name, raw := range tree {
		object[name] = t.value(declared(flat, tree, name), raw)
	}
	return object
}

func (t *typer) array(flat *openapi3.Schema, items []any) []any {
	for i, raw := range items {
		var schema *openapi3.Schema
		if flat != nil {
			schema = itemAt(flat, i)
		}
		items[i] = t.value(schema, raw)
	}
	return items
}

// inOrder returns the members of a tree whose names are all indexes. Gaps are closed.
func inOrder(tree map[string]any) ([]any, bool) {
	byIndex := make(map[int]any, len(tree))
	for name, raw := range tree {
		index, err := strconv.Atoi(name)
		if err != nil || index < 0 || strconv.Itoa(index) != name {
			return nil, false
		}
		byIndex[index] = raw
	}
	var items []any
	for _, index := range slices.Sorted(maps.Keys(byIndex)) {
		items = append(items, byIndex[index])
	}
	return items, len(items) > 0
}
