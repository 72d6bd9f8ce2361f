package mockserver

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/mockserver/internal/executor"
	"github.com/idemspec/idemspec/mockserver/internal/fingerprint"
	"github.com/idemspec/idemspec/mockserver/internal/generic"
	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/internal/request"
	"github.com/idemspec/idemspec/mockserver/internal/router"
	"github.com/idemspec/idemspec/mockserver/internal/settings"
	"github.com/idemspec/idemspec/spec"
)

// An api is a document, ready to serve. A reload replaces it whole.
type api struct {
	document    *spec.Document
	description control.Document
	router      http.Handler
	routes      []*route
	plans       *generic.API
}

// A route is an operation, with all that can be worked out before a request comes.
type route struct {
	operation *spec.Operation
	// name is the method and the path without the names of its variables, so it survives edits to the document.
	name     string
	settings *settings.Settings
	executor executor.Executor
	generic  *generic.Plan
	marks    []executor.Mark

	// The rest is set if the operation takes a key.
	contract   *spec.Contract
	grammar    *spec.Grammar
	comparison *fingerprint.Comparison
	// legacyNames are those under which the first release may have stored its keys.
	legacyNames []string
}

// load starts to serve a document.
func (s *Server) load(document *spec.Document) error {
	reader, err := settings.NewReader(document)
	if err != nil {
		return err
	}
	idsAtStart := map[string]string{}
	for _, operation := range s.config.Document.Operations {
		idsAtStart[nameOf(operation)] = operation.ID
	}
	plans := generic.New(document)
	var routes []*route
	for _, o := range document.Operations {
		rt := &route{operation: o, name: nameOf(o), generic: plans.Plan(o), legacyNames: legacyNames(o, idsAtStart)}
		if rt.settings, err = reader.Of(o); err != nil {
			return err
		}
		if err := s.prepare(rt); err != nil {
			return fmt.Errorf("%s: %w", o.ID, err)
		}
		routes = append(routes, rt)
	}
	if err := s.checkPlans(routes); err != nil {
		return err
	}
	loaded := &api{document, describe(document), s.newRouter(routes), routes, plans}
	if err := loaded.checkData(s.data); err != nil {
		return fmt.Errorf("data: %w", err)
	}
	s.api.Store(loaded)
	return nil
}

func describe(document *spec.Document) control.Document {
	d := control.Document{Title: document.Title, Operations: []control.Operation{}}
	for _, o := range document.Operations {
		listed := control.Operation{ID: o.ID, Method: o.Method, Path: o.Path, Keyed: o.Contract != nil}
		d.Operations, d.IDs = append(d.Operations, listed), append(d.IDs, o.ID)
		for _, base := range append([]string{""}, o.BasePaths...) {
			d.Routes = append(d.Routes, o.Method+" "+base+o.Path)
		}
	}
	return d
}

// newRouter serves each operation at its own path, and beneath each of its base paths.
func (s *Server) newRouter(routes []*route) http.Handler {
	var plain, beneath []router.Route
	for _, rt := range routes {
		plain = append(plain, s.mount(rt, ""))
		for _, base := range rt.operation.BasePaths {
			beneath = append(beneath, s.mount(rt, base))
		}
	}
	return router.New(append(plain, beneath...), unrouted)
}

func (s *Server) mount(rt *route, base string) router.Route {
	methods := []string{rt.operation.Method}
	if rt.operation.Method == http.MethodGet && rt.reads() {
		methods = append(methods, http.MethodHead)
	}
	serve := func(w http.ResponseWriter, r *http.Request, variables map[string]string) {
		s.handle(w, r, rt, strings.TrimPrefix(r.URL.Path, base), variables)
	}
	return router.Route{Methods: methods, Path: base + rt.operation.Path, Serve: serve}
}

func nameOf(operation *spec.Operation) string {
	return operation.Method + " " + router.Variable.ReplaceAllString(operation.Path, "{}")
}

// legacyNames returns an operation's id now, its id when the mock started, and the id that it has without an
// operationId.
func legacyNames(operation *spec.Operation, idsAtStart map[string]string) []string {
	name := nameOf(operation)
	ids := []string{operation.ID, cmp.Or(idsAtStart[name], name), operation.Method + " " + operation.Path}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == name })
}

func (s *Server) prepare(rt *route) (err error) {
	if !rt.settings.Errors.Stated() {
		rt.settings.Errors.UseStatus(problem.InvalidStatus(rt.operation), problem.Invalid, problem.InvalidKey)
	}
	rt.executor = rt.settings.Executor.Executor(rt.generic)
	if rt.marks, err = executor.Marks(rt.operation); err != nil || rt.operation.Contract == nil {
		return err
	}
	contract := withDefaults(*rt.operation.Contract, &rt.settings.Errors)
	contract.Retention.TTL = cmp.Or(s.config.TTL, contract.Retention.TTL)
	if !slices.ContainsFunc(contract.Compare.Fields, rt.declares) {
		contract.Compare.Fields = nil // the profile is another API's, and to compare nothing would be unsafe
	}
	s.steps.Contract(&contract)
	rt.contract = &contract
	rt.comparison = fingerprint.New(contract.Compare, rt.neverCompared()...)
	rt.settings.QuotaHeaders = append(rt.settings.QuotaHeaders, contract.Replay.FrozenHeaders...)
	if name, isHeader := contract.Identity.Header(); isHeader && !strings.EqualFold(name, "Location") {
		rt.settings.IDHeader = name
	}
	rt.grammar, err = contract.Key.Grammar()
	return err
}

// declares reports whether the operation has a field, in its query or in a body.
func (rt *route) declares(field string) bool {
	name, _, _ := strings.Cut(field, ".")
	for _, body := range request.Bodies(rt.operation) {
		if schema := openapi.SchemaOf(body); schema != nil && schemas.RequestMembers(schema, nil)[name] != nil {
			return true
		}
	}
	return rt.operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) != nil
}

// neverCompared lists the fields that are no part of what a request asks for: its key and its credentials.
func (rt *route) neverCompared() (fields []string) {
	if rt.contract.Key.In != spec.InHeader {
		fields = append(fields, rt.contract.Key.Name)
	}
	for _, scheme := range slices.Concat(rt.operation.Security...) {
		if scheme.In == openapi3.ParameterInQuery {
			fields = append(fields, scheme.Name)
		}
	}
	return fields
}

func (rt *route) reads() bool { return rt.executor.Reads && rt.operation.Contract == nil }

// hasPending reports whether a caller who has waited long enough gets 202.
func (rt *route) hasPending() bool {
	if rt.contract != nil {
		return rt.contract.InFlight.Pending
	}
	return rt.executor.Pending != nil
}

// checkPlans reports a plan that the configuration names, and that the document does not have.
func (s *Server) checkPlans(routes []*route) error {
	var known []string
	for _, rt := range routes {
		known = slices.AppendSeq(known, maps.Keys(rt.settings.Plans))
	}
	slices.Sort(known)
	for _, account := range append(slices.Collect(maps.Values(s.config.Accounts)), Account{Plan: s.config.Plan}) {
		switch name := account.Plan.Name; {
		case name == "" || slices.Contains(known, name):
		case len(known) == 0:
			return fmt.Errorf("there is no plan %q, as the document has none; set quota, rate and burst instead", name)
		default:
			return fmt.Errorf("there is no plan %q; %s", name, strictyaml.Suggest(name, slices.Compact(known)))
		}
	}
	return nil
}
