package openapi

import "strings"

// A scope lists the $dynamicAnchors on the way to a schema, the innermost first. kin-openapi does not resolve a
// $dynamicRef, so the repair copies a schema once for each scope in which it is used. Nil is the empty scope.
type scope struct {
	anchor string
	target place
	outer  *scope
}

func (s *scope) find(anchor string) (place, bool) {
	for ; s != nil; s = s.outer {
		if s.anchor == anchor {
			return s.target, true
		}
	}
	return place{}, false
}

// enter adds to the scope the anchors that share a schema's $id, unless it has them from further out.
func (r *reader) enter(at place) {
	for _, node := range at.file.dynamic[at.file.bases[at.Node]] {
		wider := scope{node.Member("$dynamicAnchor").Text, place{node, at.file}, r.scope}
		if _, has := r.scope.find(wider.anchor); !has {
			if r.scopes[wider] == nil {
				r.scopes[wider] = &wider
			}
			r.scope = r.scopes[wider]
		}
	}
}

// dynamicTarget returns what a $dynamicRef names in the current scope.
func (r *reader) dynamicTarget(ref place) place {
	target := r.target(ref)
	_, anchor, _ := strings.Cut(ref.text(), "#")
	if outermost, has := r.scope.find(anchor); has && target.at("$dynamicAnchor").text() == anchor {
		return outermost
	}
	return target
}

// A component is a schema of the copy that others refer to.
type component struct {
	place
	scope *scope
}
