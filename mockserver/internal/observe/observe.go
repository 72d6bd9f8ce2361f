// Package observe is middleware that makes an API go wrong on demand, records its requests and audits its clients.
// It also serves the control API and the dashboard.
//
// The wrapped handler finds an [Exchange] in its response writer, and says there what it knows of the request.
package observe

import (
	"net/http"
	"strings"
	"time"

	"github.com/idemspec/idemspec/mockserver/internal/observe/audit"
	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

// Prefix is the path of the dashboard and the control API. All other paths belong to the wrapped handler.
const Prefix = control.Prefix

// A Config describes an [Observer].
type Config struct {
	// API is the wrapped handler, as the controls see it.
	API control.API
	// Rules are in force from the start, and again after each reset.
	Rules []scenario.Rule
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
	state          *control.State
	log            *Log
}

// New wraps a handler.
func New(api http.Handler, config Config) (*Observer, error) {
	origins, err := parseOrigins(config.Origins)
	if err != nil {
		return nil, err
	}
	document := config.API.Document()
	rules, err := scenario.NewRules(config.Rules, document.IDs, document.Routes...)
	if err != nil {
		return nil, err
	}
	auditor := audit.New(config.Log.findings())
	state := &control.State{Rules: rules, Journal: journal.New(auditor.Observe), Auditor: auditor}
	controls := control.New(config.API, state, config.Token)
	return &Observer{
		api: api, controls: controls, origins: origins, passPreflights: config.PassPreflights, state: state, log: config.Log,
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
		x := &Exchange{ResponseWriter: w, Event: journal.Event{Start: time.Now(), Request: r}, observer: o, state: o.state}
		o.api.ServeHTTP(x, r)
		x.finish()
	}
}

// Reset forgets all requests and findings, and goes back to the initial rules.
func (o *Observer) Reset() {
	o.state.Rules.Reset()
	o.state.Journal.Reset()
	o.state.Auditor.Reset()
}

// Release ends the rules, and lets go of every held answer. It is for a server that is about to stop.
func (o *Observer) Release() {
	o.state.Rules.Reset()
	o.state.Rules.Clear()
}

// Close also drops the log lines that the audit has yet to write.
func (o *Observer) Close() {
	o.Release()
	o.state.Auditor.Reset()
}
