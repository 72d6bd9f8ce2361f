// Package payload holds a sample request as fields, whatever its encoding, and makes the smallest valid
// changes to it. It knows nothing of how any server compares requests.
package payload

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/spec"
)

// A Request is a sample. It never changes: every edit returns a new one.
type Request struct {
	Method string
	Header http.Header

	url url.URL
	// parts are the trees of the path, the query and the body. One that was never edited keeps its text.
	parts  [3]*node
	edited [3]bool
	format format
	raw    []byte
	schema *openapi3.Schema
	// parameters holds the schemas of query parameters.
	parameters map[string]*openapi3.Schema
	hasUniques bool
	// usedKeyOnly is set on a request that the target must never be allowed to execute.
	usedKeyOnly bool
}

// A Part is where in a request a field stands.
type Part int

// The parts of a request.
const (
	Path Part = iota
	Query
	Body
)

// Parse reads a sample. The operation, which may be nil, supplies its schemas.
func Parse(method, address string, header http.Header, body []byte, operation *spec.Operation) (*Request, error) {
	r := &Request{Method: method, Header: http.Header{}}
	for name, values := range header {
		for _, value := range values {
			r.Header.Add(name, r.standIn(value))
		}
	}
	parsed, err := url.Parse(r.standIn(address))
	if err != nil {
		return nil, err
	}
	r.url, r.raw = *parsed, []byte(r.standIn(string(body)))
	r.parts[Path], r.parts[Query] = parsePath(parsed.EscapedPath()), parsePairs(parsed.RawQuery)

	var mediaType string
	if r.format, mediaType, err = r.chooseFormat(); err != nil {
		return nil, err
	}
	if r.parts[Body], err = r.format.parse(r.raw); err != nil {
		return nil, fmt.Errorf("the body is not valid %s: %w", mediaType, err)
	}
	if operation != nil {
		r.schema, r.parameters = operation.BodySchema(mediaType), querySchemas(operation)
		r.parts[Query].unpackJSON(func(name string) *openapi3.Schema { return r.parameters[name] })
		if !r.IsJSON() && r.Has(Body) {
			r.parts[Body].unpackJSON(func(name string) *openapi3.Schema { return schemas.Member(r.schema, nil, name) })
		}
	}
	return r, nil
}

func querySchemas(operation *spec.Operation) map[string]*openapi3.Schema {
	byName := map[string]*openapi3.Schema{}
	for _, parameter := range operation.Parameters {
		if p := parameter.Value; p.In == openapi3.ParameterInQuery && p.Schema != nil {
			byName[p.Name] = p.Schema.Value
		}
	}
	return byName
}

// URL returns the request's address.
func (r *Request) URL() *url.URL {
	u := r.url
	if r.edited[Path] {
		u.RawPath = encodePath(r.parts[Path])
		u.Path, _ = url.PathUnescape(u.RawPath) // it was escaped just now
	}
	if r.edited[Query] {
		u.RawQuery = encodePairs(r.parts[Query])
	}
	return &u
}

// Body returns the request's body.
func (r *Request) Body() []byte {
	if r.edited[Body] {
		return r.format.encode(r.parts[Body])
	}
	return r.raw
}

// At returns the same request for another address.
func (r *Request) At(method string, address *url.URL) *Request {
	moved := *r
	moved.Method, moved.url = method, *address
	moved.parts[Path], moved.parts[Query] = parsePath(address.EscapedPath()), parsePairs(address.RawQuery)
	moved.edited[Path], moved.edited[Query] = false, false
	return &moved
}

// InQuery returns the request with its body's members as query parameters, as a GET would have them.
func (r *Request) InQuery() *Request {
	moved := r.edit(Query, func(query *node) {
		for _, field := range r.fieldsOf(Body) {
			query.children = append(query.children, &node{name: field.Name, kind: Text, text: field.Value})
		}
	})
	moved.format, moved.raw, moved.parts[Body], moved.edited[Body] = noBody{}, nil, &node{kind: object}, false
	moved.Header = r.Header.Clone()
	moved.Header.Del("Content-Type")
	return moved
}

// With returns the request with a text under a dotted name, which it need not have had. It returns nil if
// the body has no members.
func (r *Request) With(part Part, name, text string) *Request {
	return r.with(part, strings.Split(name, "."), node{kind: Text, text: text})
}

func (r *Request) with(part Part, path []string, value node) *Request {
	if !r.Has(part) {
		return nil
	}
	holdsPath := func(n *node) bool { return n.name == path[0] && n.holdsJSON() }
	if !slices.ContainsFunc(r.parts[part].children, holdsPath) && (part == Query || !r.IsJSON()) {
		path = []string{bracketed(path)}
	}
	return r.edit(part, func(root *node) { root.put(path, value) })
}

// Has reports whether members can be added to a part.
func (r *Request) Has(part Part) bool {
	return r.parts[part].kind == object && (part != Body || r.format != noBody{})
}

// IsJSON reports whether the body is JSON.
func (r *Request) IsJSON() bool {
	_, is := r.format.(jsonFormat)
	return is
}

// Without returns the request less one of its fields.
func (r *Request) Without(field Field) *Request {
	last := len(field.indexes) - 1
	return r.editAt(field.Part, field.indexes[:last], func(parent *node) {
		parent.children = slices.Delete(parent.children, field.indexes[last], field.indexes[last]+1)
	})
}

// WithoutNamed returns the request less the query parameter or body member of that name, if it has one.
func (r *Request) WithoutNamed(name string) *Request {
	for _, field := range r.Fields() {
		if field.Name == name && field.Part != Path {
			return r.Without(field)
		}
	}
	return r
}

// Set returns the request with another value in a field, which is added if the request lacks it.
func (r *Request) Set(field Field, value string) *Request { return r.setKind(field, field.Kind, value) }

// WithValues returns the sample with other values in the body's fields of these dotted names, where it has them. A
// value may hold placeholders.
func (r *Request) WithValues(values map[string]string) *Request {
	filled := new(*r)
	for _, field := range r.fieldsOf(Body) {
		value, isGiven := values[field.Name]
		if !isGiven || field.Kind == FileName {
			continue
		}
		if value = filled.standIn(value); field.Kind != File && (field.Kind != Number || !schemas.IsNumber(value)) {
			field.Kind = Text
		}
		filled = filled.Set(field, value)
	}
	filled.raw, filled.edited[Body] = filled.Body(), false
	return filled
}

func (r *Request) setKind(field Field, kind Kind, value string) *Request {
	if field.Absent {
		return r.with(field.Part, field.path, node{kind: kind, text: value})
	}
	return r.editAt(field.Part, field.indexes, func(target *node) {
		if kind == FileName {
			target.fileName = value
		} else {
			target.kind, target.text = kind, value
		}
	})
}

func (r *Request) edit(part Part, change func(root *node)) *Request {
	edited := *r
	edited.parts[part], edited.edited[part] = r.parts[part].clone(), true
	change(edited.parts[part])
	return &edited
}

// editAt is like edit for one node. It copies only the way there, so that many changes of a large sample stay cheap.
func (r *Request) editAt(part Part, indexes []int, change func(*node)) *Request {
	edited := *r
	edited.parts[part], edited.edited[part] = r.parts[part].shallowCopy(), true
	n := edited.parts[part]
	for _, i := range indexes {
		n.children[i] = n.children[i].shallowCopy()
		n = n.children[i]
	}
	change(n)
	return &edited
}
