package proxy

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
)

const (
	maxRoutes = 1000
	// Past these, a path's segments and a segment's characters are not told apart.
	maxSegments, maxSegment = 16, 40
)

// templateOf puts {id} in place of each segment of a path that looks like an id: /orders/{id}/pay.
func templateOf(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if i > maxSegments || looksLikeID(segment) {
			segments[i] = "{id}"
		}
	}
	template := strings.Join(segments, "/")
	return template[:min(len(template), maxSegments*maxSegment)]
}

// looksLikeID takes 7, ch_1, a UUID and cus_NffrFeUfNVxHib for ids. It takes v1, oauth2 and paymentIntents for words.
func looksLikeID(segment string) bool {
	var digits, capitals int
	for _, r := range segment {
		if unicode.IsDigit(r) {
			digits++
		} else if unicode.IsUpper(r) {
			capitals++
		}
	}
	isWordAndNumber := digits < len(segment) && digits <= 2 && len(segment) <= 10 && !strings.ContainsAny(segment, "_-")
	isOdd := capitals > 3 || len(segment) > maxSegment || strings.ContainsAny(segment, "@%[")
	return digits > 0 && !isWordAndNumber || isOdd
}

// routes stands in for a document: it remembers which routes have been called, and which of them with a key.
type routes struct {
	mu    sync.Mutex
	keyed map[string]bool
}

// note records a request, and reports whether its route takes a key.
func (r *routes) note(route string, hasKey bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	keyed, known := r.keyed[route]
	if known || len(r.keyed) < maxRoutes {
		r.keyed[route] = keyed || hasKey
	}
	return keyed || hasKey
}

func (r *routes) list() []control.Operation {
	r.mu.Lock()
	defer r.mu.Unlock()
	operations := []control.Operation{}
	for _, route := range slices.Sorted(maps.Keys(r.keyed)) {
		method, path, _ := strings.Cut(route, " ")
		operations = append(operations, control.Operation{ID: route, Method: method, Path: path, Keyed: r.keyed[route]})
	}
	return operations
}
