package fingerprint

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/internal/seam"
)

// deepestField is the length of name beyond which a value is compared as a whole.
const deepestField = 200

// A Difference is a field that gives two requests different fingerprints. Its values are as they were sent, and
// one that is empty was not sent.
type Difference struct{ Field, First, Second string }

// Differences says why two requests have different fingerprints.
func (c *Comparison) Differences(a, b *seam.Request) []Difference {
	var found differences
	found.add("(path)", a.Path, b.Path)
	found.add("(media type)", a.MediaType, b.MediaType)
	for _, name := range namesOf(a.Query, b.Query) {
		if c.parameter(a, name) != c.parameter(b, name) {
			found.add("?"+name, shownParameter(a.Query[name]), shownParameter(b.Query[name]))
		}
	}
	found.compare("", &c.root, c.body(a), c.body(b))

	// In a body, a file is only its name. What is found here says more.
	before, after := filesOf(a), filesOf(b)
	for _, name := range namesOf(before, after) {
		if c.root.member(name) != nil {
			found = slices.DeleteFunc(found, func(d Difference) bool { return d.Field == name })
			found.add(name, before[name], after[name])
		}
	}
	return found
}

type differences []Difference

func (d *differences) add(field, first, second string) {
	if first != second {
		*d = append(*d, Difference{field, first, second})
	}
}

// A side is what one request has in a field.
type side struct {
	value  any
	sent   bool
	schema *openapi3.Schema
	// isMember says that the field is in an object, where a default counts as not sent.
	isMember bool
}

func (c *Comparison) body(r *seam.Request) side {
	return side{value: r.Body, sent: len(r.Raw) > 0, schema: c.schemaOf(r)}
}

// compare adds the innermost fields in which two values differ.
func (d *differences) compare(field string, r *rule, a, b side) {
	if a.canonical(r) == b.canonical(r) {
		return
	}
	known := len(*d)
	if len(field) <= deepestField {
		d.compareMembers(field, r, a, b)
		d.compareItems(field, r, a, b)
	}
	if len(*d) == known {
		d.add(cmp.Or(field, "(body)"), a.shown(), b.shown())
	}
}

// compareMembers takes an object that was not sent for an empty one.
func (d *differences) compareMembers(field string, r *rule, a, b side) {
	first, isFirst := a.value.(map[string]any)
	second, isSecond := b.value.(map[string]any)
	if a.sent && !isFirst || b.sent && !isSecond {
		return
	}
	a.schema, b.schema = schemas.Flatten(a.schema, first), schemas.Flatten(b.schema, second)
	for _, name := range namesOf(first, second) {
		if rule := r.member(name); rule != nil {
			d.compare(within(field, name), rule, a.member(first, name), b.member(second, name))
		}
	}
}

func (d *differences) compareItems(field string, r *rule, a, b side) {
	first, isFirst := a.value.([]any)
	second, isSecond := b.value.([]any)
	if !isFirst || !isSecond {
		return
	}
	for i := range max(len(first), len(second)) {
		if rule := cmp.Or(r.members[strconv.Itoa(i)], r); !rule.ignored {
			d.compare(within(field, strconv.Itoa(i)), rule, a.item(first, i), b.item(second, i))
		}
	}
}

func within(field, name string) string { return strings.TrimPrefix(field+"."+name, ".") }

func (s side) member(object map[string]any, name string) side {
	value, sent := object[name]
	return side{value: value, sent: sent, schema: s.declared(name), isMember: true}
}

func (s side) item(array []any, i int) side {
	if i >= len(array) {
		return side{}
	}
	return side{value: array[i], sent: true, schema: s.declared(strconv.Itoa(i))}
}

func (s side) declared(name string) *openapi3.Schema {
	if s.schema == nil || !s.sent {
		return nil
	}
	return schemas.FlatMember(s.schema, s.value, name)
}

// canonical returns what a side adds to a fingerprint.
func (s side) canonical(r *rule) string {
	if !s.sent {
		return ""
	}
	var e encoder
	e.value(s.value, r, s.schema)
	if s.isMember && !r.distinct && e.isAsIfOmitted(e.bytes, r, s.schema) {
		return ""
	}
	return string(e.bytes)
}

func (s side) shown() string {
	data, isData := s.value.([]byte)
	switch {
	case !s.sent:
		return ""
	case !isData:
		return schemas.JSONText(s.value)
	case utf8.Valid(data):
		return schemas.JSONText(string(data))
	}
	return describe(data)
}

// parameter returns what one query parameter adds to a fingerprint.
func (c *Comparison) parameter(r *seam.Request, name string) string {
	var e encoder
	if values, sent := r.Query[name]; sent {
		c.query(&e, &seam.Request{Operation: r.Operation, Query: map[string][]string{name: values}})
	}
	return string(e.bytes)
}

func shownParameter(values []string) string {
	var shown []string
	for _, value := range values {
		shown = append(shown, schemas.JSONText(value))
	}
	return strings.Join(shown, ", ")
}

// filesOf describes the files of each field.
func filesOf(r *seam.Request) map[string]string {
	files := map[string]string{}
	for _, file := range r.Files {
		if files[file.Field] != "" {
			files[file.Field] += "; "
		}
		files[file.Field] += fmt.Sprintf("file %q, %s", file.Name, describe(file.Data))
	}
	return files
}

func describe(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%d bytes, checksum %x", len(data), sum[:4])
}

func namesOf[M ~map[string]V, V any](a, b M) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}
