package payload

import (
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/lexicon"
)

// A Field is one value of a request, or one that its schema lets it have.
type Field struct {
	// Name is dotted: "options.landscape", "lines.0.qty".
	Name  string
	Part  Part
	Kind  Kind
	Value string
	// Absent is set for a field that only the schema has. Its Value is the default, if there is one.
	Absent bool

	path    []string
	indexes []int
	schema  *openapi3.Schema
}

// Label names the field for people.
func (f Field) Label() string {
	switch {
	case f.Part == Query:
		return "?" + f.Name
	case f.Part == Path:
		return "/" + f.Name
	case f.Kind == FileName:
		return f.Name + " (file name)"
	case f.Name == "":
		return "the body"
	}
	return f.Name
}

// Among reports whether a list names the field: by its dotted name, a JSON pointer, a member that
// holds it, or its own last name. Array indexes may be left out.
func (f Field) Among(names []string) bool {
	if len(names) == 0 {
		return false
	}
	withoutIndexes := slices.DeleteFunc(slices.Clone(f.path), isIndex)
	return slices.ContainsFunc(names, func(name string) bool {
		name = strings.Join(unbracketed(strings.ReplaceAll(strings.TrimLeft(name, "/?"), "/", ".")), ".")
		for _, path := range [][]string{f.path, withoutIndexes, withoutIndexes[max(len(withoutIndexes)-1, 0):]} {
			if spec.Within(strings.ToLower(strings.Join(path, ".")), strings.ToLower(name)) {
				return name != ""
			}
		}
		return false
	})
}

func isIndex(name string) bool { return strings.Trim(name, "0123456789") == "" }

func (f Field) words() string { return lexicon.Leaf(f.path) }

// Schema returns what the document says of the field, or nil.
func (f Field) Schema() *openapi3.Schema { return f.schema }

// HasDefault reports whether the schema gives the field a default.
func (f Field) HasDefault() bool { return f.schema != nil && f.schema.Default != nil }

// Default returns the schema's default for the field.
func (f Field) Default() string {
	value, _ := scalarOf(f.schema.Default)
	return value.text
}

// mostChoices is more than any change needs of an enum, which may be huge.
const mostChoices = 16

// Choices returns the first values that the schema lists for the field.
func (f Field) Choices() (values []string) {
	if f.schema == nil {
		return nil
	}
	for _, choice := range f.schema.Enum[:min(len(f.schema.Enum), mostChoices)] {
		if value, ok := scalarOf(choice); ok {
			values = append(values, value.text)
		}
	}
	return values
}

// Fields returns the values that the request has.
func (r *Request) Fields() []Field {
	return slices.Concat(r.fieldsOf(Body), r.fieldsOf(Query), r.fieldsOf(Path))
}

// BodyNames returns the names of the body's fields.
func (r *Request) BodyNames() (names []string) {
	for _, field := range r.fieldsOf(Body) {
		names = append(names, field.Name)
	}
	return names
}

func (r *Request) fieldsOf(part Part) (fields []Field) {
	r.walk(part, func(n *node, field Field) {
		if n.kind < object && n.kind != Null {
			fields = append(fields, field)
		}
		if n.fileName != "" {
			field.Kind, field.Value, field.schema = FileName, n.fileName, nil
			fields = append(fields, field)
		}
	})
	return fields
}

// AbsentFields returns the single values that the schema allows beside the body's own.
func (r *Request) AbsentFields() (fields []Field) {
	r.walk(Body, func(n *node, parent Field) {
		if n.kind != object || parent.schema == nil || !r.Has(Body) {
			return
		}
		members := schemas.RequestMembers(parent.schema, n.json())
		for _, name := range slices.Sorted(maps.Keys(members)) {
			present := slices.ContainsFunc(n.children, func(child *node) bool { return child.name == name })
			if kind, single := kindOf(members[name]); single && !present {
				path := append(slices.Clone(parent.path), name)
				field := Field{
					Name: strings.Join(path, "."), Part: Body, Kind: kind, Absent: true, path: path, schema: members[name],
				}
				if field.HasDefault() {
					field.Value = field.Default()
				}
				fields = append(fields, field)
			}
		}
	})
	return fields
}

func kindOf(schema *openapi3.Schema) (kind Kind, single bool) {
	switch {
	case schema == nil:
		return Null, false
	case schema.Type.Includes(openapi3.TypeString):
		return Text, schema.Format != "binary"
	case schema.Type.Includes(openapi3.TypeInteger), schema.Type.Includes(openapi3.TypeNumber):
		return Number, true
	}
	return Bool, schema.Type.Includes(openapi3.TypeBoolean)
}

// walk visits every node of a part, containers too.
func (r *Request) walk(part Part, visit func(*node, Field)) {
	var descend func(n *node, field Field)
	descend = func(n *node, field Field) {
		field.Name, field.Kind, field.Value = strings.Join(field.path, "."), n.kind, n.text
		visit(n, field)
		var value any
		if field.schema != nil && len(n.children) > 0 {
			value = n.json()
		}
		for i, child := range n.children {
			inner := Field{Part: part, indexes: append(slices.Clone(field.indexes), i)}
			switch {
			case part == Body && r.IsJSON() || len(field.indexes) > 0:
				inner.path = append(slices.Clone(field.path), child.name)
				inner.schema = schemas.FlatMember(field.schema, value, child.name)
			case part == Query:
				inner.path, inner.schema = unbracketed(child.name), r.parameters[child.name]
			default:
				inner.path, inner.schema = unbracketed(child.name), field.schema
				for _, name := range inner.path {
					inner.schema = schemas.FlatMember(inner.schema, nil, name)
				}
			}
			descend(child, inner)
		}
	}
	root := Field{Part: part}
	if part == Body {
		root.schema = r.schema
	}
	descend(r.parts[part], root)
}

// admits reports whether the field's schema, if it has one, allows a value.
func (f Field) admits(value string) bool {
	if f.schema == nil || f.Kind == File {
		return true
	}
	if f.Kind == Text {
		return schemas.Request.Accepts(f.schema, schemas.FromText(f.schema, value)) // a form has only text
	}
	return schemas.Request.Accepts(f.schema, (&node{kind: f.Kind, text: value}).json())
}
