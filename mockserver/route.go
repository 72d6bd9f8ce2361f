package mockserver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/openapi"
	"github.com/idemspec/idemspec/internal/schemas"
	"github.com/idemspec/idemspec/mockserver/internal/executor"
	"github.com/idemspec/idemspec/mockserver/internal/fingerprint"
	"github.com/idemspec/idemspec/mockserver/internal/generic"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/internal/request"
	"github.com/idemspec/idemspec/mockserver/internal/router"
	"github.com/idemspec/idemspec/mockserver/internal/settings"
	"github.com/idemspec/idemspec/spec"
)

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

// Differences implements [journal.Comparer]: it lists what the route's contract does not take for the same.
func (rt *route) Differences(first, second *journal.Entry) (found []journal.Difference) {
	before := request.Recorded(rt.operation, first.Target, first.MediaType, first.Body)
	after := request.Recorded(rt.operation, second.Target, second.MediaType, second.Body)
	for _, difference := range rt.comparison.Differences(before, after) {
		found = append(found, journal.Difference(difference))
	}
	return found
}
