// Package control serves everything under /_idemspec/: the control API and the dashboard.
package control

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/mux"
)

// Prefix is the path of the dashboard. The control API is beneath it.
const Prefix = "/_idemspec/"

// An API is what the controls drive.
type API struct {
	// Kind is mock, proxy or sink.
	Kind string
	// Reset cancels pending work, forgets all keys, objects and requests, and restores the clock and the rules.
	Reset func(context.Context) error
	// Forget cancels the pending work of one namespace, and forgets its keys and objects.
	Forget func(ctx context.Context, namespace string) error
	// Now reads the API's clock, and Advance moves it forward. Only a mock has Advance and Sample.
	Now     func(context.Context) (time.Time, error)
	Advance func(context.Context, time.Duration) error
	// Document describes what is being served. A proxy knows only the routes that a namespace has called.
	Document func(namespace string) Document
	// Sample makes a valid request for an operation, with a credential and, unchecked, the given key.
	Sample func(operation, key string) (*http.Request, error)
	// NewData checks starting data. Only a mock has it.
	NewData func(Things) (Data, error)
}

type controls struct {
	api        API
	namespaces *Namespaces
	token      string
}

// New returns the handler of the controls. A token must come with every call but health. Without one, only
// loopback may call.
func New(api API, namespaces *Namespaces, token string) http.Handler {
	c := &controls{api: api, namespaces: namespaces, token: token}
	root := mux.NewRouter()
	root.NotFoundHandler = unrouted(http.StatusNotFound, "no control has this path")
	root.MethodNotAllowedHandler = unrouted(http.StatusMethodNotAllowed, "this control takes another method")
	root.Handle(strings.TrimSuffix(Prefix, "/"), http.RedirectHandler(Prefix, http.StatusFound))
	root.Handle(Prefix+"health", taking(nil, c.health)).Methods(http.MethodGet, http.MethodHead)
	add := func(route string, serve endpoint, parameters ...string) {
		method, path, _ := strings.Cut(route, " ")
		root.Handle(Prefix+path, c.guard(taking(parameters, serve))).Methods(method)
	}
	add("POST reset", c.inNamespace(c.reset))
	add("GET namespaces", c.listNamespaces)
	add("DELETE namespace", c.removeNamespace)
	add("GET clock", c.readClock)
	add("POST clock", c.advanceClock, jsonBody)
	add("GET document", c.inNamespace(c.document))
	add("GET sample", c.sample, "operation", "key")
	add("GET data", c.inNamespace(showData))
	add("PUT data", c.inNamespace(c.setData), jsonBody)
	add("DELETE data", c.inNamespace(clearData))
	add("GET scenarios", scenarios)
	add("GET rules", c.inNamespace(listRules))
	add("POST rules", c.inNamespace(c.addRule), jsonBody)
	add("DELETE rules", c.inNamespace(clearRules))
	add("DELETE rules/{id}", c.inNamespace(removeRule))
	add("GET requests", c.inNamespace(listRequests), "after", "afterId", "contains")
	add("GET requests/{id}", c.inNamespace(showRequest))
	add("GET audit", c.inNamespace(c.audit), "since")
	addFiles(root)
	return root
}

// inNamespace gives an endpoint the state of the caller's namespace.
func (c *controls) inNamespace(serve func(*State, *http.Request) (any, error)) endpoint {
	return func(r *http.Request) (any, error) {
		state, err := c.namespaces.Of(r)
		if err != nil {
			return nil, refusal{err, http.StatusBadRequest}
		}
		return serve(state, r)
	}
}

func unrouted(status int, why string) endpoint {
	return func(*http.Request) (any, error) {
		return nil, refuse(status, "%s; %sopenapi.yaml describes them all", why, Prefix)
	}
}
