// Package control serves everything under /_idemspec/: the control API and the dashboard.
package control

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"github.com/idemspec/idemspec/mockserver/internal/observe/audit"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

// Prefix is the path of the dashboard. The control API is beneath it.
const Prefix = "/_idemspec/"

// An API is what the controls drive.
type API struct {
	// Kind is mock, proxy or sink.
	Kind string
	// Reset cancels pending work, forgets all keys, objects and requests, and restores the clock and the rules.
	Reset func(context.Context) error
	// Now reads the API's clock, and Advance moves it forward. Only a mock has Advance and Sample.
	Now     func(context.Context) (time.Time, error)
	Advance func(context.Context, time.Duration) error
	// Document describes what is being served.
	Document func() Document
	// Sample makes a valid request for an operation, with a credential and, unchecked, the given key.
	Sample func(operation, key string) (*http.Request, error)
}

// A State is all that is set up for a group of requests, and all that is recorded of them.
type State struct {
	Rules   *scenario.Rules
	Journal *journal.Journal
	Auditor *audit.Auditor
}

type controls struct {
	api   API
	state *State
	token string
	// instance tells a caller that the process was restarted.
	instance string
}

// New returns the handler of the controls. A token must come with every call but health. Without one, only
// loopback may call.
func New(api API, state *State, token string) http.Handler {
	c := &controls{api: api, state: state, token: token, instance: rand.Text()}
	root := mux.NewRouter()
	root.NotFoundHandler = unrouted(http.StatusNotFound, "no control has this path")
	root.MethodNotAllowedHandler = unrouted(http.StatusMethodNotAllowed, "this control takes another method")
	root.Handle(strings.TrimSuffix(Prefix, "/"), http.RedirectHandler(Prefix, http.StatusFound))
	root.Handle(Prefix+"health", taking(nil, c.health)).Methods(http.MethodGet, http.MethodHead)
	add := func(route string, serve endpoint, parameters ...string) {
		method, path, _ := strings.Cut(route, " ")
		root.Handle(Prefix+path, c.guard(taking(parameters, serve))).Methods(method)
	}
	add("POST reset", c.reset)
	add("GET clock", c.readClock)
	add("POST clock", c.advanceClock, jsonBody)
	add("GET document", c.document)
	add("GET sample", c.sample, "operation", "key")
	add("GET scenarios", scenarios)
	add("GET rules", c.listRules)
	add("POST rules", c.addRule, jsonBody)
	add("DELETE rules", c.clearRules)
	add("DELETE rules/{id}", c.removeRule)
	add("GET requests", c.listRequests, "after", "afterId", "contains")
	add("GET requests/{id}", c.showRequest)
	add("GET audit", c.audit, "since")
	addFiles(root)
	return root
}

func unrouted(status int, why string) endpoint {
	return func(*http.Request) (any, error) {
		return nil, refuse(status, "%s; %sopenapi.yaml describes them all", why, Prefix)
	}
}
