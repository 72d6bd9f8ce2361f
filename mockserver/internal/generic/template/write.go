package template

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// MaxSize bounds what a template writes. Each item of a request may become a far larger one.
const MaxSize = 32 << 20

// maxRetries bounds the objects that are written a second time, each with all that is inside it.
const maxRetries = 32

// A Filling is what goes into a template beside a request's fields. What it leaves at zero stays as in the example.
type Filling struct {
	// ID is the thing's.
	ID string
	// Seed is the source of the other ids.
	Seed string
	Now  time.Time
	// Sparse leaves out the members that are neither given nor required.
	Sparse bool
	// TooLarge is set once the text is longer than MaxSize, and so lacks items.
	TooLarge bool

	made, retried int
}

// NextID returns an id that this filling has not given yet.
func (f *Filling) NextID(ids IDs) string {
	f.made++
	return ids.Next(f.Seed, f.made)
}

// Append appends a thing with these fields. A [json.RawMessage] among them is written unchecked.
func (t *Template) Append(out []byte, fields map[string]any, f *Filling) []byte {
	const slack = 128 // for ids and fields that are longer than the example's
	size := slack
	for _, piece := range t.pieces {
		size += len(piece) + len(f.ID)
	}
	if fields == nil {
		fields = map[string]any{}
	}
	out = slices.Grow(out, size)
	if filled, ok := t.appendObject(out, fields, f); ok {
		return filled
	}
	return t.appendExample(out, f)
}

// appendGiven appends a request's value, in the type that the answer wants. It fails if the value has no place there.
func (t *Template) appendGiven(out []byte, given any, f *Filling) ([]byte, bool) {
	switch given := given.(type) {
	case json.RawMessage:
		return append(out, given...), true
	case map[string]any:
		return t.appendObject(out, given, f)
	case []any:
		return t.appendArray(out, given, f)
	}
	if t.plainlyTakes(given) {
		return schemas.AppendJSON(out, given, nil, nil), true // most values come this way
	}
	// A schema that has members and no type accepts a scalar, but does not mean to.
	flat := t.example.Flat
	isObject := flat != nil && flat.Type == nil && len(flat.Properties) > 0 && flat == t.example.Schema
	switch {
	case (given == nil || !isObject) && t.example.Accepts(given):
		return schemas.AppendJSON(out, given, nil, nil), true
	case given == nil:
		return out, false
	case t.example.Type() == openapi3.TypeArray:
		return t.appendArray(out, []any{given}, f)
	}
	if value := schemas.FromText(t.example.Schema, schemas.Text(given)); !isObject && t.example.Accepts(value) {
		return schemas.AppendJSON(out, value, t.example.Schema, nil), true
	}
	// The request has an id where the answer has the whole of what it names.
	if id := t.example.Find(IDNames...); id != "" && given != "" {
		return t.appendObject(out, map[string]any{id: given}, f)
	}
	return out, false
}

// plainlyTakes reports whether a scalar is of the type that is all which its schema asks for.
func (t *Template) plainlyTakes(given any) bool {
	switch given := given.(type) {
	case string:
		return t.plainType == openapi3.TypeString
	case bool:
		return t.plainType == openapi3.TypeBoolean
	case json.Number:
		if t.plainType == openapi3.TypeInteger || t.plainType == openapi3.TypeNumber {
			_, err := given.Int64()
			return err == nil
		}
	}
	return false
}

func (t *Template) appendObject(out []byte, given map[string]any, f *Filling) ([]byte, bool) {
	flat := schemas.Closest(t.example.Schema, given, t.example.Flat)
	switch {
	case flat == nil || flat.Type.Includes(openapi3.TypeObject) || flat.Type == nil && flat.Items == nil:
	case schemas.TypeFor(flat) == openapi3.TypeArray:
		return t.appendArray(out, []any{given}, f)
	case given["id"] != nil && !schemas.IsNested(given["id"]):
		return t.appendGiven(out, given["id"], f)
	default:
		return out, false
	}
	form := t.formOf(flat)
	// The example of a map of free names has nothing to do with another map.
	sparse := f.Sparse || t.place != atRoot && form.isOpen && !form.knowsAny(given) && !form.declaresAny()
	filled := form.append(out, given, sparse, f)
	if !form.checksWhole || t.accepts(schemas.Response, filled[len(out):]) {
		return filled, true
	}
	if f.retried++; f.retried <= maxRetries {
		if fewer := form.append(nil, given, true, f); t.accepts(schemas.Response, fewer) {
			return append(out, fewer...), true
		}
	}
	// Alternatives that overlap are no reason to lose a request's values.
	return filled, t.accepts(schemas.Response.Lenient(), filled[len(out):])
}

func (t *Template) accepts(side schemas.Side, text []byte) bool {
	value, _ := schemas.ParseJSON(text)
	return side.Accepts(t.example.Schema, value)
}

func (o *form) knowsAny(given map[string]any) bool {
	return slices.ContainsFunc(o.members, func(m *member) bool { return given[m.name] != nil })
}

func (o *form) declaresAny() bool { return o.example.Flat != nil && len(o.example.Flat.Properties) > 0 }

// append writes an object. Given is nil if no request speaks of it.
func (o *form) append(out []byte, given map[string]any, sparse bool, f *Filling) []byte {
	out = append(out, '{')
	for _, m := range o.members {
		if filled, ok := m.append(append(out, m.label...), given, sparse, f); ok {
			out = filled
			out = append(out, ',')
		}
	}
	for _, name := range o.others(given) {
		out = append(schemas.AppendJSON(out, name, nil, nil), ':')
		out = append(schemas.AppendJSON(out, given[name], nil, nil), ',')
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}')
}

// others lists the given members that an open form takes without naming them.
func (o *form) others(given map[string]any) []string {
	if !o.isOpen {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(given)), func(name string) bool {
		rest := schemas.Member(o.example.Flat, given, name)
		return o.byName[name] != nil || schemas.Response.Omits(rest) || !schemas.Response.Accepts(rest, given[name])
	})
}

func (m *member) givenIn(fields map[string]any) (value any, isGiven bool) {
	if value, isGiven = fields[m.name]; !isGiven && m.alias != "" {
		value, isGiven = fields[m.alias]
	}
	return value, isGiven
}

// append writes the value of a member, unless it has none.
func (m *member) append(out []byte, fields map[string]any, sparse bool, f *Filling) ([]byte, bool) {
	given, isGiven := m.givenIn(fields)
	if m.role == holdsThingID && f.ID != "" && (m.holder == atRoot || !isGiven) {
		return schemas.AppendJSON(out, m.IDs.Value(f.ID), nil, nil), true
	}
	if isGiven && (given != nil || m.role == constant) {
		if filled, ok := m.appendGiven(out, given, f); ok || given == nil && !m.isRequired {
			return filled, ok
		}
	}
	switch {
	case sparse && !m.isRequired:
		return out, false
	case m.isCallers && fields != nil && !isGiven:
		return append(out, m.unset...), m.unset != nil
	case m.stamp != nil && !f.Now.IsZero():
		return m.stamp(out, f.Now), true
	case m.role == holdsOwnID && f.Seed != "" && (fields != nil || m.holder == inArray):
		if ids, ok := m.ids(); ok {
			return schemas.AppendJSON(out, ids.Value(f.NextID(ids)), nil, nil), true
		}
	}
	if !m.inExample {
		return out, false
	}
	return m.appendExample(out, f), true
}

func (t *Template) appendArray(out []byte, given []any, f *Filling) ([]byte, bool) {
	flat := schemas.Closest(t.example.Schema, given, t.example.Flat)
	switch {
	case flat != nil && flat.Properties["data"] != nil: // a list inside an object of its own
		return t.appendObject(out, map[string]any{"data": given}, f)
	case !slices.ContainsFunc(given, schemas.IsNested) || flat != nil && flat.Items == nil:
		if t.example.Accepts(given) {
			return schemas.AppendJSON(out, given, nil, nil), true
		}
	}
	if flat != nil && schemas.TypeFor(flat) != openapi3.TypeArray {
		return out, false
	}
	start := len(out)
	out = append(out, '[')
	for _, item := range given {
		if f.TooLarge = f.TooLarge || len(out) > MaxSize; f.TooLarge {
			break
		}
		if longer, ok := t.item().appendGiven(out, item, f); ok {
			out = longer
			out = append(out, ',')
		}
	}
	out = append(bytes.TrimSuffix(out, []byte(",")), ']')
	isLost := len(given) > 0 && len(out)-start == len("[]")
	isFree := !schemas.HasRulesAcrossParts(t.example.Schema)
	return out, !isLost && (isFree || t.accepts(schemas.Response.Lenient(), out[start:]))
}

func (t *Template) appendExample(out []byte, f *Filling) []byte {
	switch {
	case t.varies && t.items != nil:
		out = append(out, '[')
		for _, item := range t.items {
			out = append(item.appendExample(out, f), ',')
		}
		return append(out[:len(out)-1], ']')
	case t.varies:
		return t.formOf(t.example.Flat).append(out, nil, false, f)
	}
	for i, piece := range t.pieces {
		if i > 0 {
			out = append(out, url.PathEscape(cmp.Or(f.ID, schemas.Text(t.ExampleID)))...)
		}
		out = append(out, piece...)
	}
	return out
}
