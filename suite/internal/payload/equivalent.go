package payload

import (
	"bytes"
	"crypto/rand"
	"mime"
	"slices"
	"strings"
)

// Reordered returns the request with the members of each object in reverse, or nil if that is the same.
func (r *Request) Reordered() *Request {
	if r.IsJSON() {
		return r.respelled(r.edit(Body, reverseMembers))
	}
	if r.format != (formFormat{}) {
		return nil
	}
	// Fields of one name, and the items of a list, have an order that matters.
	top := func(n *node) string { return unbracketed(n.name)[0] }
	return r.respelled(r.edit(Body, func(root *node) {
		order := map[string]int{}
		for i, child := range root.children {
			order[top(child)] = i
		}
		slices.SortStableFunc(root.children, func(a, b *node) int { return order[top(b)] - order[top(a)] })
	}))
}

func reverseMembers(n *node) {
	if n.kind == object {
		slices.Reverse(n.children)
	}
	for _, child := range n.children {
		reverseMembers(child)
	}
}

// respelled returns other, unless it spells the body as a plain encoding of r does.
func (r *Request) respelled(other *Request) *Request {
	if bytes.Equal(other.Body(), r.format.encode(r.parts[Body])) {
		return nil
	}
	return other
}

// Respellings returns the same JSON with other white space, with escapes, and with 1 as 1.0.
func (r *Request) Respellings() (changes []Change) {
	if !r.IsJSON() {
		return nil
	}
	add := func(subject string, other *Request) {
		if r.respelled(other) != nil {
			changes = append(changes, Change{Subject: subject, Request: other})
		}
	}
	in := func(format jsonFormat) *Request {
		other := r.edit(Body, func(*node) {})
		other.format = format
		return other
	}
	add("white space", in(jsonFormat{spaced: true}))
	add(`\u escapes`, in(jsonFormat{escaped: true}))
	for _, field := range r.fieldsOf(Body) {
		const exactDigits = 15
		if field.Kind == Number && decimal.MatchString(field.Value) && len(field.Value) < exactDigits {
			zero := ".0"
			if strings.Contains(field.Value, ".") {
				zero = "0"
			}
			add("a trailing zero", r.Set(field, field.Value+zero))
			break
		}
	}
	return changes
}

// WithNewBoundary returns the same parts within another boundary, or nil if the body is not multipart.
func (r *Request) WithNewBoundary() *Request {
	old, is := r.format.(multipartFormat)
	if !is {
		return nil
	}
	mediaType, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // Parse has tried it
	parameters["boundary"] = "idemspec" + rand.Text()
	other := *r
	other.format, other.Header = multipartFormat{parameters["boundary"]}, r.Header.Clone()
	other.raw = bytes.ReplaceAll(r.Body(), []byte("--"+old.boundary), []byte("--"+parameters["boundary"]))
	other.edited[Body] = false
	other.Header.Set("Content-Type", mime.FormatMediaType(mediaType, parameters))
	return &other
}

// DefaultsToggled returns the request with each default that it omits spelled out, and each that it spells
// out omitted.
func (p Policy) DefaultsToggled(r *Request) (changes []Change) {
	for _, field := range slices.Concat(r.fieldsOf(Body), r.AbsentFields()) {
		switch {
		case !field.isAtDefault() || field.Among(p.DistinctWhenOmitted) || p.keeps(field):
		case field.Absent:
			changes = append(changes, r.change(field, field.Default()))
		default:
			changes = append(changes, r.omission(field))
		}
	}
	return changes
}

func (f Field) isAtDefault() bool { return f.HasDefault() && f.Value == f.Default() }

// Ignored returns the request with each field changed that the contract says is not compared.
func (p Policy) Ignored(r *Request) (changes []Change) {
	p.Vary = slices.Concat(p.Vary, p.Ignore) // what is not compared is free to differ
	for _, field := range r.Fields() {
		if !field.Among(p.Ignore) || len(changes) == MaxDifferences {
			continue
		}
		if alternatives := p.Changes(r, field); len(alternatives) > 0 {
			changes = append(changes, alternatives[0].forUsedKeyOnly())
		}
	}
	return changes
}
