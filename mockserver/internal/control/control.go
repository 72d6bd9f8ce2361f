// Package control serves everything under /_idemspec/: the control API and the dashboard.
package control

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"github.com/idemspec/idemspec/mockserver/internal/audit"
	"github.com/idemspec/idemspec/mockserver/internal/journal"
	"github.com/idemspec/idemspec/mockserver/internal/scenario"
)

// Prefix is the path of the dashboard, under which the control API lies.
const Prefix = "/_idemspec/"

// A Mock is what the controls drive.
type Mock interface {
	// Reset cancels pending work, forgets all keys, objects and requests, and restores the clock and the rules.
	Reset(ctx context.Context) error
	// Now reads the mock's clock, and Advance moves it forward.
	Now(ctx context.Context) (time.Time, error)
	Advance(ctx context.Context, by time.Duration) error
	// Document describes what is being served.
	Document() Document
	// Sample makes a valid request for an operation, with a credential and, unchecked, the given key.
	Sample(operation, key string) (*http.Request, error)
}

// A Document is the OpenAPI document that the mock serves.
type Document struct {
	Title      string      `json:"title"`
	Operations []Operation `json:"operations"`
	// Problem says why the latest edit is not being served.
	Problem string `json:"problem,omitempty"`
}

// An Operation is one route of the mock.
type Operation struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	Path   string `json:"path"`
	Keyed  bool   `json:"keyed"`
}

// Config holds the parts that the controls show and change.
type Config struct {
	Mock    Mock
	Rules   *scenario.Rules
	Journal *journal.Journal
	Auditor *audit.Auditor
	// Origins may call the mocked API from a browser, beside the loopback ones. "*" is any.
	Origins []string
	// Token, if set, must come with every call but health. Without one, only loopback may call.
	Token string
}

// Wrap puts the controls in front of the mocked API, and opens that API to browsers.
func Wrap(api http.Handler, config Config) (http.Handler, error) {
	origins, err := parseOrigins(config.Origins)
	if err != nil {
		return nil, err
	}
	api = origins.open(api)
	controls := (&controls{Config: config, instance: rand.Text()}).routes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, Prefix) || r.URL.Path == Prefix[:len(Prefix)-1] {
			controls.ServeHTTP(w, r)
		} else {
			api.ServeHTTP(w, r)
		}
	}), nil
}

type controls struct {
	Config
	// instance tells a dashboard that the mock was restarted.
	instance string
}

func (c *controls) routes() http.Handler {
	router := mux.NewRouter()
	router.Handle(Prefix+"health", endpoint(c.health)).Methods(http.MethodGet, http.MethodHead)
	for route, serve := range map[string]endpoint{
		"POST reset":        c.reset,
		"GET clock":         c.readClock,
		"POST clock":        c.advanceClock,
		"GET document":      c.document,
		"GET sample":        c.sample,
		"GET scenarios":     scenarios,
		"GET rules":         c.listRules,
		"POST rules":        c.addRule,
		"DELETE rules":      c.clearRules,
		"DELETE rules/{id}": c.removeRule,
		"GET requests":      c.listRequests,
		"GET requests/{id}": c.showRequest,
		"GET audit":         c.audit,
	} {
		method, path, _ := strings.Cut(route, " ")
		router.Handle(Prefix+path, c.guard(serve)).Methods(method)
	}
	addFiles(router)
	router.NotFoundHandler = lost(http.StatusNotFound, "no control has this path")
	router.MethodNotAllowedHandler = lost(http.StatusMethodNotAllowed, "this control takes another method")
	return router
}

func lost(status int, why string) endpoint {
	return func(*http.Request) (any, error) {
		return nil, refuse(status, "%s; %sopenapi.yaml describes them all", why, Prefix)
	}
}
