package mockserver

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/internal/strictyaml"
	"github.com/idemspec/idemspec/mockserver/internal/executor"
	"github.com/idemspec/idemspec/mockserver/internal/fingerprint"
	"github.com/idemspec/idemspec/mockserver/internal/generic"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// A site is a document, ready to serve. A reload replaces it whole.
type site struct {
	document *spec.Document
	routes   []*route
	router   *router
}

// A route is an operation, with all that can be worked out before a request comes.
type route struct {
	operation *spec.Operation
	// name is the method and the path without the names of its variables, so it survives edits to the document.
	name     string
	settings *settings
	security [][]*openapi3.SecurityScheme
	executor executor.Executor
	generic  *generic.Plan
	samples  []sampleValue
	limits   store.Limits
	// idHeader and quotaHeaders are added to each result.
	idHeader     string
	quotaHeaders []string

	// The rest is set if the operation takes a key.
	contract   *spec.Contract
	grammar    *spec.Grammar
	keyHeader  string
	comparison *fingerprint.Comparison
	// legacyNames are those under which the first release may have stored its keys.
	legacyNames []string
}

func (s *Server) newSite(document *spec.Document) (*site, error) {
	reader, err := readSettings(document)
	if err != nil {
		return nil, err
	}
	api := generic.New(document)
	site := &site{document: document}
	started := map[string]string{}
	for _, operation := range s.config.Document.Operations {
		started[nameOf(operation)] = operation.ID
	}
	for _, operation := range document.Operations {
		rt := &route{operation: operation, security: securityOf(operation), generic: api.Plan(operation)}
		rt.name, rt.legacyNames = nameOf(operation), legacyNames(operation, started)
		if rt.settings, err = reader.of(operation); err != nil {
			return nil, err
		}
		if err := s.prepare(rt); err != nil {
			return nil, fmt.Errorf("%s: %w", operation.ID, err)
		}
		site.routes = append(site.routes, rt)
	}
	site.router = newRouter(site.routes)
	return site, site.checkPlans(&s.config)
}

func nameOf(operation *spec.Operation) string {
	return operation.Method + " " + variable.ReplaceAllString(operation.Path, "{}")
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
	if rt.executor = rt.settings.Executor.Executor(); rt.executor.Execute == nil {
		rt.executor = rt.fromSchema()
	}
	given, stated := s.config.Storage, rt.settings.Storage
	rt.limits = store.Limits{
		Result:  int64(cmp.Or(given.Result, stated.Result)),
		Account: int64(cmp.Or(given.Account, stated.Account)),
		Total:   int64(cmp.Or(given.Total, stated.Total)),
	}
	rt.idHeader, rt.quotaHeaders = rt.settings.IDHeader, rt.settings.QuotaHeaders
	if rt.samples, err = sampleValues(rt.operation); err != nil || rt.operation.Contract == nil {
		return err
	}

	contract := withDefaults(*rt.operation.Contract, &rt.settings.Errors)
	contract.Retention.TTL = cmp.Or(s.config.TTL, contract.Retention.TTL)
	if !rt.declaresAny(contract.Compare.Fields) {
		contract.Compare.Fields = nil // another API's profile; to compare nothing would be unsafe
	}
	s.steps.Contract(&contract)
	rt.contract, rt.keyHeader = &contract, http.CanonicalHeaderKey(contract.Key.Name)
	rt.comparison = fingerprint.New(contract.Compare, rt.neverCompared()...)
	rt.quotaHeaders = slices.Concat(rt.quotaHeaders, contract.Replay.FrozenHeaders)
	if name, isHeader := contract.Identity.Header(); isHeader && !strings.EqualFold(name, "Location") {
		rt.idHeader = name
	}
	rt.grammar, err = contract.Key.Grammar()
	return err
}

// declaresAny reports whether the operation has one of the fields.
func (rt *route) declaresAny(fields []string) bool {
	return slices.ContainsFunc(fields, func(field string) bool {
		name, _, _ := strings.Cut(field, ".")
		return rt.operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) != nil ||
			slices.ContainsFunc(slices.Collect(maps.Values(rt.bodies())), func(media *openapi3.MediaType) bool {
				return media.Schema != nil && schemas.RequestMembers(media.Schema.Value, nil)[name] != nil
			})
	})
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

func (rt *route) bodies() openapi3.Content {
	if body := rt.operation.OpenAPI.RequestBody; body != nil {
		return body.Value.Content
	}
	return nil
}

func (rt *route) reads() bool { return rt.executor.Reads && rt.operation.Contract == nil }

// hasPending reports whether a caller who has waited long enough gets 202.
func (rt *route) hasPending() bool {
	if rt.contract != nil {
		return rt.contract.InFlight.Pending
	}
	return rt.executor.Pending != nil
}

// ledger is an account's name in the store. Each API keeps books of its own.
func (rt *route) ledger(account string) string {
	if rt.settings.api == "" {
		return account
	}
	return rt.settings.api + "\x00" + account
}

func (s *site) operationIDs() []string {
	ids := make([]string, len(s.routes))
	for i, rt := range s.routes {
		ids[i] = rt.operation.ID
	}
	return ids
}

// checkPlans reports a plan that is chosen, and that no API of the document has.
func (s *site) checkPlans(config *Config) error {
	var known []string
	for _, rt := range s.routes {
		known = slices.AppendSeq(known, maps.Keys(rt.settings.Plans))
	}
	slices.Sort(known)
	for _, account := range append(slices.Collect(maps.Values(config.Accounts)), Account{Plan: config.Plan}) {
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
