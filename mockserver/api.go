package mockserver

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/mockserver/internal/generic"
	"github.com/idemspec/idemspec/mockserver/internal/observe/control"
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
		d.Operations = append(d.Operations, listed)
		d.IDs = append(d.IDs, o.ID)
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
