// Package observe is middleware that makes an API go wrong on demand, records its requests and audits its clients.
// It also serves the control API and the dashboard.
//
// The wrapped handler finds an [Exchange] in its response writer, and says there what it knows of the request.
package observe

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
)

// Prefix is the path of the dashboard and the control API. All other paths belong to the wrapped handler.
const Prefix = control.Prefix

// A Config describes an [Observer].
type Config struct {
	// API is the wrapped handler, as the controls see it.
	API control.API
	// Rules are in force from the start, and again after each reset.
	Rules []scenario.Rule
	// Troubles, unless nil, provoke clients where no rule does.
	Troubles *scenario.Troubles
	// SkipOperations count as taking no key, for the rules and for the audit.
	SkipOperations []string
	// Origins may call the API from a browser, beside the loopback ones. "*" is any.
	Origins []string
	// PassPreflights leaves CORS preflights to the handler.
	PassPreflights bool
	// Token, if set, must come with every control call but health. Without one, only loopback may make them.
	Token string
	Log   *Log
}

// An Observer is a handler with the middleware round it.
type Observer struct {
	api, controls  http.Handler
	origins        origins
	passPreflights bool
	namespaces     *control.Namespaces
	skipped        scenario.Operations
	log            *Log
}

// New wraps a handler.
func New(api http.Handler, config Config) (*Observer, error) {
	origins, err := parseOrigins(config.Origins)
	if err != nil {
		return nil, err
	}
	document := config.API.Document("")
	rules, err := scenario.Compile(config.Rules, document.IDs, document.Routes...)
	if err != nil {
		return nil, err
	}
	skipped, err := scenario.CompileOperations(config.SkipOperations, document.IDs, document.Routes)
	if err != nil {
		return nil, fmt.Errorf("an operation to skip: %w", err)
	}
	rules.Troubles = config.Troubles
	namespaces := control.NewNamespaces(rules, config.Log.findings())
	return &Observer{
		api: api, controls: control.New(config.API, namespaces, config.Token), namespaces: namespaces,
		origins: origins, passPreflights: config.PassPreflights, skipped: skipped, log: config.Log,
	}, nil
}

// ServeHTTP implements [http.Handler].
func (o *Observer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case strings.HasPrefix(r.URL.Path, Prefix) || r.URL.Path == strings.TrimSuffix(Prefix, "/"):
		o.controls.ServeHTTP(w, r)
	case IsPreflight(r) && !o.passPreflights:
		answerPreflight(w, r, o.origins.allowed(r))
	default:
		o.serveAPI(w, r)
	}
}

func (o *Observer) serveAPI(w http.ResponseWriter, r *http.Request) {
	state, err := o.namespaces.Of(r)
	x := &Exchange{
		ResponseWriter: w, Event: journal.Event{Start: time.Now(), Request: r},
		observer: o, state: cmp.Or(state, o.namespaces.Default),
	}
	if err != nil {
		x.Refuse(seam.Rejected, problem.Answer(http.StatusBadRequest, "bad_namespace"), err.Error())
	} else {
		o.api.ServeHTTP(x, r)
	}
	x.finish()
}

// Reset forgets all namespaces, requests and findings, and goes back to the initial rules.
func (o *Observer) Reset() { o.namespaces.Reset() }

// Release ends the rules, and lets go of every held answer. It is for a server that is about to stop.
func (o *Observer) Release() { o.namespaces.Release() }

// Close also drops the log lines that the audit has yet to write.
func (o *Observer) Close() { o.namespaces.Close() }
