package generic

import (
	"bytes"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
)

// A filling is what one execution puts into a template, beside the request's fields.
type filling struct {
	call   *Call
	id     string
	things []byte
	count  int
	// An update keeps the time of creation, and an example all its times.
	isUpdate, isExample bool
}

// render appends the template's value, with those of the fields that are valid in it.
func (t *template) render(out []byte, fields map[string]any, f *filling) []byte {
	const slack = 64 // for an id and fields that are longer than the example's
	start, size := len(out), len(f.things)+slack
	for _, piece := range t.root.pieces {
		size += len(piece) + len(f.id)
	}
	out = t.value(slices.Grow(out, size), t.root, fields, f)
	if t.checksWhole && len(fields) > 0 {
		if value, _ := schemas.ParseJSON(out[start:]); !schemas.Response.Accepts(t.schema, value) {
			return t.value(out[:start], t.root, nil, f)
		}
	}
	return out
}

// value appends a node that is an object or an array.
func (t *template) value(out []byte, n *node, fields map[string]any, f *filling) []byte {
	if n.isArray {
		out, _ = t.member(append(out, '['), n.byName[firstItem], nil, false, f)
		return append(out, ']')
	}
	out = append(out, '{')
	for _, member := range n.members {
		given, isGiven := fields[member.name]
		if !isGiven && n == t.root && len(f.call.Path)+len(f.call.Query) > 0 {
			given, isGiven = f.call.parameter(member)
		}
		if isGiven || member.pieces != nil || member.role != echoes {
			out = t.labelled(out, member, given, isGiven, f)
		}
	}
	if n.isOpen {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			if n.byName[name] == nil && schemas.Response.Accepts(n.rest, fields[name]) {
				out = append(schemas.AppendJSON(out, name, nil, nil), ':')
				out = append(schemas.AppendJSON(out, fields[name], nil, nil), ',')
			}
		}
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}')
}

func (t *template) labelled(out []byte, n *node, given any, isGiven bool, f *filling) []byte {
	start := len(out)
	out, ok := t.member(append(out, n.label...), n, given, isGiven, f)
	if !ok {
		return out[:start]
	}
	return append(out, ',')
}

// parameter returns the value of the path's or the query's parameter that has a member's name.
func (c *Call) parameter(member *node) (any, bool) {
	texts := c.Query[member.name]
	if text, has := c.Path[member.name]; has {
		texts = []string{text}
	}
	if len(texts) == 0 {
		return nil, false
	}
	return schemas.FromText(member.schema, texts...), true
}

// member appends the value of a member, unless it has none.
func (t *template) member(out []byte, n *node, given any, isGiven bool, f *filling) ([]byte, bool) {
	switch {
	case n.role == holdsThings:
		return append(out, f.things...), true
	case n.role == holdsCount:
		return strconv.AppendInt(out, int64(f.count), 10), true
	case n.role == holdsID:
		given = t.ids.value(f.id)
		isGiven = f.id != ""
	case n.stamp != nil && !f.isExample && (n.role == holdsUpdate || !f.isUpdate):
		return n.stamp(out, f.call.Now), true
	}
	inner, isObject := given.(map[string]any)
	// An object is filled in, unless it is one of free names whose example has nothing to do with the request.
	if n.role == leadsToThings || isObject && n.members != nil && (!n.isOpen || f.isUpdate) {
		return t.value(out, n, inner, f), true
	}
	if isGiven {
		if echo, ok := adapt(n.schema, given); ok {
			return schemas.AppendJSON(out, echo, n.schema, nil), true
		}
	}
	for i, piece := range n.pieces {
		if i > 0 {
			out = append(out, url.PathEscape(f.id)...)
		}
		out = append(out, piece...)
	}
	return out, n.pieces != nil
}

// adapt fits a request's value to an answer that may want it otherwise: with ids in its items, or as a list of one.
func adapt(schema *openapi3.Schema, given any) (any, bool) {
	switch given.(type) {
	case map[string]any, []any:
		return schemas.Response.Convert(schema, given)
	}
	if fits := schemas.Response.Accepts(schema, given); fits || given == nil {
		return given, fits
	}
	value := schemas.FromText(schema, schemas.Text(given))
	return value, schemas.Response.Accepts(schema, value)
}
