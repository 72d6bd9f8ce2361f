package mockserver

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gorilla/mux"
)

// A router finds the route of a request. Since gorilla/mux tries its routes one by one, each mux holds only
// the templates that start with the same plain segments, and paths without a variable need none.
type router struct {
	byTemplate map[string]*pathItem // with the names of the variables left out
	byPrefix   map[string]*mux.Router
}

// A pathItem is the operations of one path, by method.
type pathItem map[string]mount

// ServeHTTP makes it a handler that a mux can hand back. It is never called.
func (*pathItem) ServeHTTP(http.ResponseWriter, *http.Request) {}

// A mount is a route under one of its base paths.
type mount struct {
	route     *route
	base      string
	variables []string
}

// A match is a mount, with the values of its variables. If there is no route, allowed lists the path's methods.
type match struct {
	mount
	values  map[string]string
	allowed []string
}

var variable = regexp.MustCompile(`\{[^{}]*\}`)

func newRouter(routes []*route) *router {
	r := &router{byTemplate: map[string]*pathItem{}, byPrefix: map[string]*mux.Router{}}
	for _, rt := range routes {
		r.add(rt, "")
	}
	for _, rt := range routes {
		for _, base := range rt.operation.BasePaths {
			r.add(rt, strings.TrimSuffix(base, "/"))
		}
	}

	// Of /files/{name}.pdf and /files/{name}, the one that says more goes first.
	for _, template := range slices.SortedFunc(maps.Keys(r.byTemplate), func(a, b string) int {
		return cmp.Or(cmp.Compare(plainLength(b), plainLength(a)), cmp.Compare(a, b))
	}) {
		if plain, _, hasVariable := strings.Cut(template, "{"); hasVariable {
			prefix := parent(plain)
			if r.byPrefix[prefix] == nil {
				r.byPrefix[prefix] = mux.NewRouter()
			}
			r.byPrefix[prefix].Handle(template, r.byTemplate[template])
		}
	}
	return r
}

func (r *router) add(rt *route, base string) {
	m := mount{route: rt, base: base}
	template := variable.ReplaceAllStringFunc(base+rt.operation.Path, func(name string) string {
		m.variables = append(m.variables, name[1:len(name)-1])
		return "{" + position(len(m.variables)-1) + "}"
	})
	if r.byTemplate[template] == nil {
		r.byTemplate[template] = &pathItem{}
	}
	if item := *r.byTemplate[template]; item[rt.operation.Method].route == nil {
		item[rt.operation.Method] = m
	}
}

func (r *router) find(method string, target *url.URL) (found match) {
	if item := r.byTemplate[target.Path]; item != nil && !strings.Contains(target.Path, "{") && found.take(item, method) {
		return found
	}
	// An escaped slash stays within its variable.
	path := cmp.Or(target.RawPath, target.Path)
	probe := &http.Request{URL: &url.URL{Path: path}}
	for prefix, depth := path, 0; prefix != "" && depth < maxSegments; depth++ {
		prefix = parent(prefix)
		var matched mux.RouteMatch
		if candidates := r.byPrefix[prefix]; candidates == nil || !candidates.Match(probe, &matched) {
			continue
		}
		if !found.take(matched.Handler.(*pathItem), method) {
			continue
		}
		found.values = make(map[string]string, len(found.variables))
		for i, name := range found.variables {
			found.values[name] = matched.Vars[position(i)]
			if target.RawPath != "" {
				found.values[name], _ = url.PathUnescape(found.values[name]) // the server has parsed it once
			}
		}
		break
	}
	return found
}

const maxSegments = 64

func (m *match) take(item *pathItem, method string) bool {
	if get := (*item)[http.MethodGet].route; method == http.MethodHead && (*item)[method].route == nil && get != nil && get.reads() {
		method = http.MethodGet
	}
	if m.mount = (*item)[method]; m.route == nil {
		m.allowed = slices.AppendSeq(m.allowed, maps.Keys(*item))
	}
	return m.route != nil
}

func position(i int) string { return fmt.Sprint("v", i) }

func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

func plainLength(template string) int { return len(variable.ReplaceAllString(template, "")) }
