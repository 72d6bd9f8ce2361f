package mockserver

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/control"
	"github.com/idemspec/idemspec/mockserver/internal/journal"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/internal/scenario"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// A call is a request, with what only this package needs to know of it.
type call struct {
	request   seam.Request
	route     *route
	variables map[string]string
	plan      Plan
	cancelled cancellation
	// schema is that of the body, and sample the marked example that it equals.
	schema *openapi3.Schema
	sample sampleValue
	// held is what the body takes of the server's budget, and unread says that some of it is still to come.
	held   int64
	unread bool

	valid       bool
	fingerprint store.Fingerprint
	event       journal.Event
	// started is the id in the journal of a request whose work runs in the background.
	started uint64
}

func callOf(r *seam.Request) *call { return r.Private.(*call) }

// reference returns the steps as they should be.
func (s *Server) reference(records store.Store) seam.Steps {
	return seam.Steps{
		Contract: func(*spec.Contract) {}, Store: records, Serve: s.serve,
		Authenticate: s.authenticate, Limit: s.limit, Read: s.read, Validate: s.validate, ReadKey: s.readKey,
		Keyed: s.keyed, Unkeyed: s.unkeyed,
		Scope: s.scope, Fingerprint: s.fingerprint, Claim: s.claim, Run: s.run, Execute: s.execute,
		Present: s.present, Refuse: s.refuse, Write: write,
		Outermost: func(handler http.Handler) http.Handler { return handler },
	}
}

// handle serves the mocked API.
func (s *Server) handle(w http.ResponseWriter, request *http.Request) {
	found := s.site.Load().router.find(request.Method, request.URL)
	c := &call{route: found.route, variables: found.values, cancelled: s.work.cancellation(), unread: request.ContentLength != 0}
	c.event.Start, c.event.Request = time.Now(), request
	c.request = seam.Request{
		HTTP: request, Context: context.WithoutCancel(request.Context()),
		Path: strings.TrimPrefix(request.URL.Path, found.base), Private: c,
	}
	r := &c.request
	if found.route == nil {
		response := unrouted(request, found.allowed)
		s.report(r, response)
		write(w, r, response)
		return
	}

	r.Operation, r.Contract = found.route.operation, found.route.contract
	response := s.safely(r, s.steps.Serve)
	s.bodies.release(c.held)
	s.report(r, response)
	if c.event.Lost {
		scenario.Cut(w)
		return
	}
	s.steps.Write(w, r, response)
	if c.unread {
		drain(w, request)
	}
}

// serve is the way of every request. Whatever refuses it before the last step has not touched its key.
func (s *Server) serve(r *seam.Request) *seam.Response {
	for _, step := range [...]seam.Step{s.steps.Authenticate, s.steps.Limit, s.steps.Read, s.steps.Validate, s.steps.ReadKey, s.steer} {
		if refusal := step(r); refusal != nil {
			return refusal
		}
	}
	switch {
	case callOf(r).route.reads():
		return s.look(r)
	case r.Key == "":
		return s.steps.Unkeyed(r)
	}
	return s.steps.Keyed(r)
}

// safely keeps a bug that one request meets from ending the process, or going unanswered.
func (s *Server) safely(r *seam.Request, step seam.Step) (response *seam.Response) {
	defer func() {
		if cause := recover(); cause != nil {
			s.complain("%v\n%s", cause, debug.Stack())
			response = s.refuse(r, problem.Answer(http.StatusInternalServerError, "internal_error"), fmt.Sprint("The mock has a bug: ", cause))
		}
	}()
	return step(r)
}

func unrouted(request *http.Request, allowed []string) *seam.Response {
	if len(allowed) == 0 {
		message := fmt.Sprintf("No operation has the path %.200s. The dashboard at %s lists those that there are.", request.URL.EscapedPath(), control.Prefix)
		return refusal(nil, problem.Answer(http.StatusNotFound, "not_found"), &problem.Problem{Message: message})
	}
	slices.Sort(allowed)
	methods := strings.Join(slices.Compact(allowed), ", ")
	response := refusal(nil, problem.Answer(http.StatusMethodNotAllowed, "method_not_allowed"), &problem.Problem{Message: "This path takes only " + methods + "."})
	response.Header.Set("Allow", methods)
	return response
}
