package mockserver

import (
	"cmp"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// pendingWork is how long an execution takes that is made to answer 202.
const pendingWork = 2 * time.Second

// steer plays a request's scenario. It comes after validation, so that an invalid request uses up no rule.
func (s *Server) steer(r *seam.Request) *seam.Response {
	c := callOf(r)
	c.Event.Body = r.Raw
	chosen, err := c.Steer(r.Path, r.Contract != nil)
	if err != nil {
		return c.route.refuse(problem.InHeader(scenario.Header, err))
	}
	if chosen.Drop == scenario.DropRequest {
		return &seam.Response{Outcome: seam.Dropped}
	}
	if refusal := chooseResponse(r); refusal != nil {
		return refusal
	}
	r.Work.Delay = cmp.Or(chosen.Slow, r.Work.Delay)

	switch chosen.Answer {
	case scenario.Fail:
		r.Work.Fails = true
	case scenario.RateLimited:
		return s.rateLimited(r, chosen.RetryAfter)
	case scenario.Unavailable:
		const message = "The service is unavailable. Send the request again, with the same key."
		return s.rejectFor(r, problem.Unavailable, chosen.RetryAfter, message)
	case scenario.StorageFull:
		return s.unstored(r, store.ErrFull)
	case scenario.QuotaSpent:
		return s.unstored(r, store.ErrQuota)
	case scenario.Expired:
		return s.playExpired(r)
	case scenario.InProgress, scenario.Pending:
		if !c.answersAtOnce() && r.Contract != nil {
			return s.inProgress(r)
		}
		if !c.route.reads() {
			r.Work.Delay = cmp.Or(chosen.Slow, max(r.Work.Delay, pendingWork))
		}
	}
	return nil
}

// chooseResponse picks the documented response that a request accepts, and that it or its scenario prefers.
func chooseResponse(r *seam.Request) *seam.Response {
	c := callOf(r)
	preferred, err := scenario.Preferred(r.HTTP.Header)
	if err != nil {
		return c.route.refuse(problem.InHeader(scenario.PreferHeader, err))
	}
	preferred = cmp.Or(preferred, c.Event.Scenario.Prefer)
	c.Event.Scenario.Prefer = preferred
	accept := strings.Join(r.HTTP.Header["Accept"], ",")
	if c.route.settings.Executor != "" { // a named executor has its own media types
		if preferred == (scenario.Preference{}) {
			return nil
		}
		accept = ""
	}
	if c.responder, err = c.route.generic.Choose(preferred.Code, preferred.Example, accept); err != nil {
		return c.route.refuse(problem.From(err))
	}
	return nil
}

func (s *Server) playExpired(r *seam.Request) *seam.Response {
	switch {
	case r.Key == "":
		return nil
	case r.Contract.Retention.After == spec.ExpiredRefused:
		return s.expired(r)
	}
	return s.steps.Unkeyed(r)
}

// answersAtOnce reports whether a request gets 202 without waiting.
func (c *call) answersAtOnce() bool {
	switch contract := c.route.contract; c.Event.Scenario.Answer {
	case scenario.Pending:
		return true
	case scenario.InProgress:
		// That is what "in progress" looks like where no duplicate is ever refused.
		return contract == nil || contract.InFlight.Pending && contract.InFlight.Duplicate == spec.DuplicateWaits
	}
	return c.route.settings.Async
}
