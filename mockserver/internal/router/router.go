// Package router serves the operations of a document from a gorilla/mux router.
package router

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gorilla/mux"
)

// A Route is one operation under one base path.
type Route struct {
	// Methods are the operation's own method, and then any others that it answers.
	Methods []string
	// Path is an OpenAPI path template, with the base path before it.
	Path  string
	Serve func(w http.ResponseWriter, r *http.Request, variables map[string]string)
}

// Variable matches a variable in a path template.
var Variable = regexp.MustCompile(`\{[^{}]*\}`)

// New returns a handler for the routes. Of two that are equally specific, the first wins. A request that none
// matches goes to unrouted, with the methods that its path has.
func New(routes []Route, unrouted func(w http.ResponseWriter, r *http.Request, allowed []string)) http.Handler {
	rt := &router{mux: mux.NewRouter().UseEncodedPath(), endpoints: map[*mux.Route]endpoint{}, unrouted: unrouted}
	routers := subrouters{"": rt.mux}
	for _, route := range slices.SortedStableFunc(slices.Values(routes), bySpecificity) {
		template, names := route.template()
		rt.endpoints[withPath(routers.of(route.prefix()).Methods(route.Methods...), template)] = endpoint{route, names}
		rt.methods = append(rt.methods, route.Methods[0])
	}
	slices.Sort(rt.methods)
	rt.methods = slices.Compact(rt.methods)
	return rt
}

type router struct {
	mux       *mux.Router
	endpoints map[*mux.Route]endpoint
	methods   []string
	unrouted  func(w http.ResponseWriter, r *http.Request, allowed []string)
}

// An endpoint is a route, with the names of its variables in order.
type endpoint struct {
	Route
	names []string
}

// ServeHTTP asks mux only for the match, since mux's own ServeHTTP copies each request twice.
func (rt *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r = withUsualEscapes(r)
	var match mux.RouteMatch
	if !rt.mux.Match(r, &match) {
		rt.unrouted(w, r, rt.allowed(r.URL))
		return
	}
	found := rt.endpoints[match.Route]
	var variables map[string]string
	if len(found.names) > 0 {
		variables = make(map[string]string, len(found.names))
	}
	for i, name := range found.names {
		variables[name], _ = url.PathUnescape(match.Vars[strconv.Itoa(i)]) // the server has refused any malformed escape
	}
	found.Serve(w, r, variables)
}

// allowed lists the methods that a path has operations for.
func (rt *router) allowed(path *url.URL) []string {
	return slices.DeleteFunc(slices.Clone(rt.methods), func(method string) bool {
		var match mux.RouteMatch
		return !rt.mux.Match(&http.Request{Method: method, URL: path}, &match) ||
			rt.endpoints[match.Route].Methods[0] != method
	})
}

// bySpecificity puts /files/latest before /files/{name}.pdf, and that before /files/{name} and /{kind}/latest.
func bySpecificity(a, b Route) int {
	plainLength := func(r Route) int { return len(Variable.ReplaceAllString(r.Path, "")) }
	return cmp.Or(
		len(b.prefix())-len(a.prefix()),
		plainLength(b)-plainLength(a),
		strings.Count(a.Path, "{")-strings.Count(b.Path, "{"),
		len(a.Methods)-len(b.Methods), // a HEAD of its own comes before the one that GET answers
	)
}

// prefix returns the segments before the last one, or before the first with a variable.
func (r Route) prefix() string {
	plain, _, _ := strings.Cut(r.Path, "{")
	return parent(plain)
}

func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// template returns the path for mux, and the names of its variables. It numbers them, since mux would read a colon in
// a name as the start of a pattern.
func (r Route) template() (template string, names []string) {
	variables := Variable.FindAllString(r.Path, -1)
	for i, plain := range Variable.Split(r.Path, -1) {
		template += escape(plain)
		if i < len(variables) {
			template += "{" + strconv.Itoa(i) + "}"
			names = append(names, strings.Trim(variables[i], "{}"))
		}
	}
	return template, names
}

// withPath spares a path without variables the regular expression that mux would run twice.
func withPath(route *mux.Route, template string) *mux.Route {
	if strings.Contains(template, "{") {
		return route.Path(template)
	}
	return route.MatcherFunc(func(r *http.Request, _ *mux.RouteMatch) bool { return r.URL.EscapedPath() == template })
}

// subrouters holds a router for each prefix. A mux router tries its routes one by one, so this keeps them few.
type subrouters map[string]*mux.Router

func (s subrouters) of(prefix string) *mux.Router {
	if s[prefix] == nil {
		// PathPrefix would do, but it runs a regular expression, and again for every route beneath it.
		hasPrefix := func(r *http.Request, _ *mux.RouteMatch) bool { return strings.HasPrefix(r.URL.Path, prefix) }
		s[prefix] = s.of(parent(prefix)).MatcherFunc(hasPrefix).Subrouter()
	}
	return s[prefix]
}

// withUsualEscapes makes /a%3Ab match the same route as /a:b. An escaped slash stays within its segment.
func withUsualEscapes(r *http.Request) *http.Request {
	if r.URL.RawPath == "" {
		return r
	}
	segments := strings.Split(r.URL.RawPath, "/")
	for i, segment := range segments {
		plain, _ := url.PathUnescape(segment) // the server has refused any malformed escape
		segments[i] = strings.ReplaceAll(escape(plain), "/", "%2F")
	}
	r = r.Clone(r.Context())
	r.URL.RawPath = strings.Join(segments, "/")
	return r
}

func escape(path string) string { return (&url.URL{Path: "/" + path}).EscapedPath()[1:] }
