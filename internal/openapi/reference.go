package openapi

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-openapi/jsonpointer"

	"github.com/idemspec/idemspec/internal/media"
)

var errNoTarget = errors.New("its target does not exist")

// follow returns what a chain of references ends in. If that is nothing, it warns.
func (r *reader) follow(from place) place {
	at := from
	for range maxDepth {
		if at.at("$ref").text() == "" {
			return at
		}
		at = r.target(at.at("$ref"))
	}
	r.warn(from, "reference", "the reference %q leads round in a circle", from.at("$ref").text())
	return place{file: from.file}
}

// target returns what one reference names. If that is nothing, it warns.
func (r *reader) target(ref place) place {
	found, err := r.resolve(ref, ref.text())
	if err != nil && !r.reported[ref.text()] {
		r.reported[ref.text()] = true
		r.warn(ref, err.Error(), "unresolved $ref %q: %v", ref.text(), err)
	}
	return found
}

// resolve looks a reference up among the schemas that have an $id, and else in the document's files.
func (r *reader) resolve(from place, ref string) (place, error) {
	location, fragment, _ := strings.Cut(ref, "#")
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	in := from.file
	if found := r.find(in, in.named[join(in.bases[from.Node], location)], fragment); found != nil {
		return place{found, in}, nil
	}
	if location != "" {
		if in = r.open(in, location); in.err != nil {
			return place{file: from.file}, in.err
		}
	}
	if found := r.find(in, in.root, fragment); found != nil {
		return place{found, in}, nil
	}
	return place{file: in}, errNoTarget
}

// find returns what a JSON pointer or an $anchor names within a schema or a file, or nil.
func (r *reader) find(in *file, node *media.Node, fragment string) *media.Node {
	steps, isPointer := strings.CutPrefix(fragment, "/")
	switch {
	case node == nil || steps == "":
		return node
	case !isPointer:
		return in.named[in.bases[node]+"#"+fragment]
	}
	for step := range strings.SplitSeq(steps, "/") {
		node = r.child(node, jsonpointer.Unescape(step))
	}
	return node
}

// child takes one step of a pointer. It keeps an index, since thousands of references may pass through one object.
func (r *reader) child(node *media.Node, step string) *media.Node {
	if node != nil && r.indexes[node] == nil {
		r.indexes[node] = make(map[string]*media.Node, len(node.Children))
		for i, child := range node.Children {
			if node.Kind == media.Array {
				r.indexes[node][strconv.Itoa(i)] = child
			} else {
				r.indexes[node][child.Name] = child
			}
		}
	}
	return r.indexes[node][step]
}

// indexNames notes the schemas that have an $id or an $anchor, and the base URI of each value beneath an $id.
func (f *file) indexNames(node *media.Node, base string) {
	at := place{node, f}
	if id := at.at("$id").text(); id != "" {
		base = join(base, strings.TrimSuffix(id, "#"))
		f.named[base] = node
	}
	for _, keyword := range []string{"$anchor", "$dynamicAnchor"} {
		if anchor := at.at(keyword).text(); anchor != "" {
			f.named[base+"#"+anchor] = node
			f.named["#"+anchor] = cmp.Or(f.named["#"+anchor], node) // for authors who forget the $id around it
		}
	}
	if at.at("$dynamicAnchor").text() != "" {
		f.dynamic[base] = append(f.dynamic[base], node)
	}
	if base != "" {
		f.bases[node] = base
	}
	for _, child := range node.Children {
		f.indexNames(child, base)
	}
}

// join resolves a URI against a base, which may be empty.
func join(base, location string) string {
	if base == "" || location == "" {
		return cmp.Or(location, base)
	}
	parsed, err := url.Parse(base)
	if err == nil {
		parsed, err = parsed.Parse(location)
	}
	if err != nil {
		return location
	}
	return parsed.String()
}
