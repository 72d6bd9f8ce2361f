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
	// hides means that some of its members are not compared.
	ignored, hides bool
	distinct       bool // from its default, when it is omitted
	url            bool
	aliases        map[string]string
}

var plain rule

// New compiles a comparison that also ignores the given fields, such as a key or a credential.
func New(compare spec.Compare, alsoIgnored ...string) *Comparison {
	c := &Comparison{defaults: compare.Defaults}
	for _, field := range compare.Fields {
		c.at(field, func(holder *rule) { holder.selective, holder.hides = true, true }).listed = true
	}
	for _, field := range slices.Concat(compare.Ignore, alsoIgnored) {
		c.at(field, func(holder *rule) { holder.hides = true }).ignored = true
	}
	for _, field := range compare.DistinctWhenOmitted {
		c.at(field, nil).distinct = true
	}
	for _, field := range compare.URLs {
		c.at(field, nil).url = true
	}
	for field, aliases := range compare.Aliases {
		c.at(field, nil).aliases = aliases
	}
	return c
}

// at returns the rule of a field, and visits those of the fields that hold it.
func (c *Comparison) at(field string, visit func(holder *rule)) *rule {
	r := &c.root
	for name := range strings.SplitSeq(field, ".") {
		if visit != nil {
			visit(r)
		}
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

// Of returns the fingerprint of a request.
func (c *Comparison) Of(r *seam.Request) [sha256.Size]byte {
	e := encoders.Get().(*encoder)
	defer e.recycle()
	e.text('p', r.Path)
	e.text('m', r.MediaType)
	if len(r.Query) > 0 {
		c.query(e, r)
	}
	e.value(r.Body, &c.root, c.schemaOf(r))
	byField := func(a, b seam.File) int { return strings.Compare(a.Field, b.Field) }
	if len(r.Files) > 0 {
		for _, file := range slices.SortedStableFunc(slices.Values(r.Files), byField) {
			if c.root.member(file.Field) != nil {
				e.text('f', file.Field)
				e.text('s', file.Name)
				e.digest('b', file.Data)
			}
		}
	}
	return sha256.Sum256(e.bytes)
}

// schemaOf returns the schema of a body, or nil if its defaults do not count.
func (c *Comparison) schemaOf(r *seam.Request) *openapi3.Schema {
	if !c.defaults {
		return nil
	}
	return r.Schema
}

func (c *Comparison) query(e *encoder, r *seam.Request) {
	for _, name := range slices.Sorted(maps.Keys(r.Query)) {
		rule := c.root.member(name)
		if rule == nil {
			continue
		}
		values := r.Query[name]
		if len(values) == 1 && c.defaults && !rule.distinct && isDefault(r.Operation, name, rule.normalize(values[0])) {
			continue
		}
		e.text('q', name)
		for _, value := range values {
			e.text('s', rule.normalize(value))
		}
	}
}

// isDefault reports whether a text is the default of a query parameter.
func isDefault(operation *spec.Operation, name, text string) bool {
	p := operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name)
	return p != nil && p.Schema.Value.Default != nil &&
		schemas.Equal(schemas.FromText(p.Schema.Value, text), p.Schema.Value.Default)
}

// An encoder collects the canonical bytes of a request.
type encoder struct {
	bytes []byte
	// nesting counts the defaults that enclose the default being encoded. A cyclic schema has no end of them.
	nesting int
}

const maxNesting = 4

var encoders = sync.Pool{New: func() any { return new(encoder) }}

func (e *encoder) recycle() {
	if e.bytes, e.nesting = e.bytes[:0], 0; cap(e.bytes) <= 64<<10 {
		encoders.Put(e)
	}
}

// value appends a value. With a schema, it leaves out the members that equal their defaults.
func (e *encoder) value(value any, r *rule, schema *openapi3.Schema) {
	switch value := value.(type) {
	case nil:
		e.bytes = append(e.bytes, '0')
	case bool:
		e.bytes = strconv.AppendBool(append(e.bytes, '?'), value)
	case string:
		e.text('s', r.normalize(value))
	case json.Number:
		e.bytes = append(appendNumber(append(e.bytes, 'n'), string(value)), ';')
	case []byte:
		e.digest('b', value)
	case []any:
		e.array(value, r, schema)
	case map[string]any:
		e.object(value, r, schemas.Flatten(schema, value))
	default:
		e.value(json.Number(schemas.Text(value)), r, nil) // a number of Go's
	}
}

// array gives each item the rule of its index, as in "items.0.qty", or else the array's own, as in "items.qty".
func (e *encoder) array(array []any, r *rule, schema *openapi3.Schema) {
	e.bytes = append(e.bytes, '[')
	for i, item := range array {
		rule, declared := r, (*openapi3.Schema)(nil)
		if len(r.members) > 0 && r.members[strconv.Itoa(i)] != nil {
			rule = r.members[strconv.Itoa(i)]
		}
		if schema != nil {
			declared = schemas.FlatMember(schema, array, strconv.Itoa(i))
		}
		if !rule.ignored {
			e.value(item, rule, declared)
		}
	}
	e.bytes = append(e.bytes, ']')
}

func (e *encoder) object(object map[string]any, r *rule, schema *openapi3.Schema) {
	names := make([]string, 0, 16)
	for name := range object {
		names = append(names, name)
	}
	slices.Sort(names)
	e.bytes = append(e.bytes, '{')
	for _, name := range names {
		rule := r.member(name)
		if rule == nil {
			continue
		}
		var declared *openapi3.Schema
		if schema != nil {
			declared = schemas.FlatMember(schema, object, name)
		}
		start := len(e.bytes)
		e.text('s', name)
		valueStart := len(e.bytes)
		e.value(object[name], rule, declared)
		if !rule.distinct && e.isAsIfOmitted(e.bytes[valueStart:], rule, declared) {
			e.bytes = e.bytes[:start]
		}
	}
	e.bytes = append(e.bytes, '}')
}

// isAsIfOmitted reports whether a value is its default, or an object that has only defaults and what is not compared.
func (e *encoder) isAsIfOmitted(canonical []byte, r *rule, schema *openapi3.Schema) bool {
	if schema != nil && schema.Default != nil && e.nesting < maxNesting {
		omitted := encoders.Get().(*encoder)
		defer omitted.recycle()
		omitted.nesting = e.nesting + 1
		omitted.value(schema.Default, r, schema)
		return bytes.Equal(omitted.bytes, canonical)
	}
	if string(canonical) != "{}" {
		return false
	}
	return r.hides || schema != nil && slices.ContainsFunc(slices.Collect(maps.Values(schema.Properties)),
		func(member *openapi3.SchemaRef) bool { return member.Value.Default != nil })
}

// longText is the length past which a text is hashed on its own, and not copied.
const longText = 1024

func (e *encoder) text(tag byte, text string) {
	if len(text) > longText {
		e.bytes = append(e.bytes, '#')
		e.digest(tag, []byte(text))
		return
	}
	e.bytes = append(binary.AppendUvarint(append(e.bytes, tag), uint64(len(text))), text...)
}

func (e *encoder) digest(tag byte, data []byte) {
	sum := sha256.Sum256(data)
	e.bytes = append(append(e.bytes, tag), sum[:]...)
}
