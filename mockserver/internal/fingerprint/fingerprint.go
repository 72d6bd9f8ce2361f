// Package fingerprint hashes a request, so that those which a contract takes for the same have one hash,
// and no others do.
//
// The hash is of a canonical form, in which every value is tagged with its type and delimited.
// The SQL stores keep fingerprints, so this form must never change.
package fingerprint

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/spec"
)

// A Comparison is a contract's way to compare requests, compiled.
type Comparison struct {
	root     rule
	defaults bool
}

// A rule says how one field, and those within it, are compared.
type rule struct {
	members map[string]*rule
	// listed means that the contract names this field, and selective that it names some of its members.
	listed, selective bool
	ignored           bool
	distinct          bool // from its default, when it is omitted
	url               bool
	aliases           map[string]string
}

var plain rule

// New compiles a comparison that also ignores the given fields, such as a key or a credential.
func New(compare spec.Compare, alsoIgnored ...string) *Comparison {
	c := &Comparison{defaults: compare.Defaults}
	for _, field := range compare.Fields {
		for i, char := range field {
			if char == '.' {
				c.at(field[:i]).selective = true
			}
		}
		c.root.selective, c.at(field).listed = true, true
	}
	for _, field := range slices.Concat(compare.Ignore, alsoIgnored) {
		c.at(field).ignored = true
	}
	for _, field := range compare.DistinctWhenOmitted {
		c.at(field).distinct = true
	}
	for _, field := range compare.URLs {
		c.at(field).url = true
	}
	for field, aliases := range compare.Aliases {
		c.at(field).aliases = aliases
	}
	return c
}

func (c *Comparison) at(field string) *rule {
	r := &c.root
	for name := range strings.SplitSeq(field, ".") {
		if r.members == nil {
			r.members = map[string]*rule{}
		}
		if r.members[name] == nil {
			r.members[name] = &rule{}
		}
		r = r.members[name]
	}
	return r
}

// member returns the rule of a member, or nil if that is not compared.
func (r *rule) member(name string) *rule {
	member := r.members[name]
	if member == nil {
		member = &plain
	}
	if member.ignored || r.selective && !r.listed && !member.listed && !member.selective {
		return nil
	}
	return member
}

// Of returns the fingerprint of a request whose body has that schema.
func (c *Comparison) Of(r *seam.Request, schema *openapi3.Schema) [sha256.Size]byte {
	f := forms.Get().(*form)
	defer f.recycle()
	f.text('p', r.Path)
	f.text('m', r.MediaType)
	if len(r.Query) > 0 {
		c.query(f, r)
	}
	if !c.defaults {
		schema = nil
	}
	f.value(r.Body, &c.root, schema)
	byField := func(a, b seam.File) int { return strings.Compare(a.Field, b.Field) }
	if len(r.Files) > 0 {
		for _, file := range slices.SortedStableFunc(slices.Values(r.Files), byField) {
			if c.root.member(file.Field) != nil {
				f.text('f', file.Field)
				f.text('s', file.Name)
				f.digest('b', file.Data)
			}
		}
	}
	return sha256.Sum256(f.bytes)
}

func (c *Comparison) query(f *form, r *seam.Request) {
	for _, name := range slices.Sorted(maps.Keys(r.Query)) {
		rule := c.root.member(name)
		if rule == nil {
			continue
		}
		values := r.Query[name]
		if len(values) == 1 && c.defaults && !rule.distinct && isDefaultParameter(r.Operation, name, rule.normalize(values[0])) {
			continue
		}
		f.text('q', name)
		for _, value := range values {
			f.text('s', rule.normalize(value))
		}
	}
}

func isDefaultParameter(operation *spec.Operation, name, text string) bool {
	p := operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name)
	return p != nil && p.Schema.Value.Default != nil && schemas.Equal(schemas.FromText(p.Schema.Value, text), p.Schema.Value.Default)
}

// A form is the canonical bytes of a request.
type form struct{ bytes []byte }

var forms = sync.Pool{New: func() any { return new(form) }}

func (f *form) recycle() {
	if f.bytes = f.bytes[:0]; cap(f.bytes) <= 64<<10 {
		forms.Put(f)
	}
}

// value appends a value. With a schema, it leaves out the members that equal their defaults.
func (f *form) value(value any, r *rule, schema *openapi3.Schema) {
	switch value := value.(type) {
	case nil:
		f.bytes = append(f.bytes, '0')
	case bool:
		f.bytes = strconv.AppendBool(append(f.bytes, '?'), value)
	case string:
		f.text('s', r.normalize(value))
	case json.Number:
		f.bytes = append(appendNumber(append(f.bytes, 'n'), string(value)), ';')
	case []byte:
		f.digest('b', value)
	case []any:
		f.bytes = append(f.bytes, '[')
		for _, item := range value {
			f.value(item, r, schemas.Flatten(schemas.Member(schema, value, "0"), item))
		}
		f.bytes = append(f.bytes, ']')
	case map[string]any:
		f.object(value, r, schemas.Flatten(schema, value))
	default:
		f.value(json.Number(schemas.Text(value)), r, nil) // a number of Go's
	}
}

func (f *form) object(object map[string]any, r *rule, schema *openapi3.Schema) {
	names := make([]string, 0, 16)
	for name := range object {
		names = append(names, name)
	}
	slices.Sort(names)
	f.bytes = append(f.bytes, '{')
	for _, name := range names {
		rule := r.member(name)
		if rule == nil {
			continue
		}
		var declared *openapi3.Schema
		if schema != nil {
			declared = spec.Member(schema, object, name)
		}
		start := len(f.bytes)
		f.text('s', name)
		valueStart := len(f.bytes)
		f.value(object[name], rule, declared)
		if declared != nil && !rule.distinct && isDefault(f.bytes[valueStart:], rule, declared) {
			f.bytes = f.bytes[:start]
		}
	}
	f.bytes = append(f.bytes, '}')
}

func isDefault(canonical []byte, r *rule, schema *openapi3.Schema) bool {
	if schema.Default == nil {
		// An object that says no more than its members' defaults is as good as omitted.
		return string(canonical) == "{}" && slices.ContainsFunc(slices.Collect(maps.Values(schema.Properties)),
			func(member *openapi3.SchemaRef) bool { return member.Value.Default != nil })
	}
	f := forms.Get().(*form)
	defer f.recycle()
	f.value(schema.Default, r, schema)
	return bytes.Equal(f.bytes, canonical)
}

// longText is the length past which a text is hashed on its own, and not copied.
const longText = 1024

func (f *form) text(tag byte, text string) {
	if len(text) > longText {
		f.bytes = append(f.bytes, '#')
		f.digest(tag, []byte(text))
		return
	}
	f.bytes = append(binary.AppendUvarint(append(f.bytes, tag), uint64(len(text))), text...)
}

func (f *form) digest(tag byte, data []byte) {
	sum := sha256.Sum256(data)
	f.bytes = append(append(f.bytes, tag), sum[:]...)
}
