package mockserver

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"net/http"
	"runtime/debug"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/accounts"
	"github.com/idemspec/idemspec/mockserver/internal/executor"
	"github.com/idemspec/idemspec/mockserver/internal/generic"
	"github.com/idemspec/idemspec/mockserver/internal/observe"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/internal/request"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// A call is a request, with what only this package needs to know of it.
type call struct {
	*observe.Exchange
	request   seam.Request
	route     *route
	plan      Plan
	upload    request.Upload
	mark      executor.Mark
	responder *generic.Responder
	cancelled <-chan struct{}

	valid       bool
	fingerprint store.Fingerprint
	// inBackground says that the work may outlive the handler, and releases the upload itself.
	inBackground bool
}

func callOf(r *seam.Request) *call { return r.Private.(*call) }

// correctSteps returns the steps without any seeded fault.
func (s *Server) correctSteps() seam.Steps {
	return seam.Steps{
		Contract: func(*spec.Contract) {}, Store: s.config.Store,
		Authenticate: s.authenticate, Limit: s.limit, Read: s.read, Validate: s.validate, ReadKey: readKey,
		Keyed: s.keyed, Unkeyed: s.unkeyed,
		Scope: scope, Fingerprint: fingerprintOf, Claim: s.claim, Run: s.run, Execute: s.execute,
		Present: present, Refuse: refuse, Write: write,
		Outermost: func(handler http.Handler) http.Handler { return handler },
	}
}

// handle serves a request that has found its route.
func (s *Server) handle(w http.ResponseWriter, in *http.Request, rt *route, path string, variables map[string]string) {
	c := &call{Exchange: observe.ExchangeOf(w), route: rt}
	c.cancelled = s.work.cancelled(c.Namespace())
	c.Event.Operation, c.Event.Route, c.Event.Keyed = rt.operation.ID, rt.name, rt.contract != nil
	c.upload = request.Upload{Budget: s.bodies, Unread: in.ContentLength != 0}
	c.request = seam.Request{
		HTTP: in, Context: context.WithoutCancel(in.Context()), Operation: rt.operation, Contract: rt.contract,
		Path: path, Variables: variables, Private: c,
	}
	r := &c.request
	response := s.safely(r, s.serve)
	if !c.inBackground {
		c.upload.Release()
	}
	s.fillEvent(r)
	c.Event.Outcome, c.Event.Message, c.Event.Response = response.Outcome, response.Message, response.Body
	if response.Outcome != seam.Pending && !failed(response.Response) {
		c.Event.Result = cmp.Or(journal.ResultID(response.Header, response.Body), response.Execution)
	}
	if response.Outcome != seam.Dropped {
		s.steps.Write(w, r, response)
		c.upload.Drain(w, in)
	}
}

// fillEvent tells the journal and the audit who sent what.
func (s *Server) fillEvent(r *seam.Request) {
	c := callOf(r)
	// The audit also compares the requests that claimed no key.
	if r.Contract != nil && c.valid && c.fingerprint == (store.Fingerprint{}) {
		c.fingerprint = s.steps.Fingerprint(r)
	}
	c.Event.Body, c.Event.Credential, c.Event.Account = r.Raw, r.Credential, r.Account
	if c.Event.Key == "" {
		c.Event.Notice = request.StrayKey(r, c.route.reads())
		c.Event.RefusedKey, c.Event.KeyUnread = request.RefusedKey(r)
	}
	c.Event.Fingerprint = binary.LittleEndian.Uint64(c.fingerprint[:])
}

// serve takes a request through its steps. A refusal before the last step has not touched the key.
func (s *Server) serve(r *seam.Request) *seam.Response {
	steps := &s.steps
	checks := [...]seam.Step{steps.Authenticate, steps.Limit, steps.Read, steps.Validate, steps.ReadKey, s.steer}
	for _, step := range checks {
		if refusal := step(r); refusal != nil {
			return refusal
		}
	}
	callOf(r).Event.Reached = true
	switch {
	case callOf(r).route.reads():
		return s.serveRead(r)
	case r.Key == "":
		return steps.Unkeyed(r)
	}
	return steps.Keyed(r)
}

// safely answers 500 if a step panics.
func (s *Server) safely(r *seam.Request, step seam.Step) (response *seam.Response) {
	defer func() {
		if cause := recover(); cause != nil {
			s.complain("%v\n%s", cause, debug.Stack())
			answer := problem.Answer(http.StatusInternalServerError, "internal_error")
			response = refuse(r, answer, fmt.Sprint("The mock has a bug: ", cause))
		}
	}()
	return step(r)
}

func (s *Server) authenticate(r *seam.Request) *seam.Response {
	credential, missing := accounts.Credential(r.HTTP, callOf(r).route.generic.Security())
	if missing != nil {
		message := fmt.Sprintf("Send a credential %v. Any will do, such as test-alice-1.", missing)
		return s.unauthorized(r, problem.NoCredential, message)
	}
	caller := s.callers.Find(credential)
	if caller.Revoked {
		return s.unauthorized(r, problem.BadCredential, "The credential is revoked.")
	}
	c := callOf(r)
	r.Credential, r.Account, c.plan = credential, caller.Account, c.route.settings.Resolve(caller.Plan, s.config.Plan)
	return nil
}

func (s *Server) limit(r *seam.Request) *seam.Response {
	c := callOf(r)
	wait := s.limiter.Take(c.owner(r.Account), c.plan)
	if wait == 0 {
		return nil
	}
	// The audit needs to know which request this was. A large one is not worth reading for that.
	if r.Contract != nil && request.IsSmall(r.HTTP) && s.read(r) == nil && s.validate(r) == nil {
		readKey(r)
	}
	return s.rateLimited(r, wait)
}

func (s *Server) read(r *seam.Request) *seam.Response {
	c := callOf(r)
	if p := c.upload.Read(r, int64(c.route.settings.MaxBody)); p != nil {
		return s.reject(r, p.Kind, p.Message)
	}
	return nil
}

func (s *Server) validate(r *seam.Request) *seam.Response {
	c := callOf(r)
	err := request.Validate(r, &c.upload)
	if err == nil {
		err = request.CheckPlan(r.Body, c.plan.Name, c.route.settings.Plans[c.plan.Name].Allow)
	}
	if err == nil {
		err = s.estimate(r)
	}
	if c.valid = err == nil; c.valid {
		return nil
	}
	p := problem.From(err)
	// A key in the body is part of its schema, but the contract has its own answers about it.
	if r.Contract != nil && r.Contract.Key.In == spec.InBody && p.Field == r.Contract.Key.Name {
		if refusal := s.steps.ReadKey(r); refusal != nil {
			return refusal
		}
	}
	return c.route.refuse(p)
}

func readKey(r *seam.Request) *seam.Response {
	if r.Contract == nil {
		return nil
	}
	c, rules := callOf(r), &r.Contract.Key
	key, sent, err := request.Key(r)
	if err == nil && sent {
		err = c.route.grammar.Check(key)
	}
	switch {
	case err != nil:
		p := problem.InField(problem.InvalidKey, rules.Name, "the key is invalid: "+err.Error())
		p.In = string(rules.In)
		return refusal(c.route, rules.Invalid, p)
	case sent:
		r.Key, c.Event.Key = key, key
	case rules.Missing == spec.MissingGenerated:
		r.Key = uuid.NewString()
	case rules.Missing == spec.MissingRejected:
		message := "This operation needs an idempotency key. Send a new UUID in the " +
			request.Places[rules.In] + " " + rules.Name
		p := &problem.Problem{Field: rules.Name, In: string(rules.In), Message: message + "."}
		return refusal(c.route, rules.Rejection, p)
	}
	return nil
}
