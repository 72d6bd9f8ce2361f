package mockserver

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

func (s *Server) conflict(r *seam.Request) *seam.Response {
	const message = "This key was used with another request. A new request needs a new key."
	response := s.steps.Refuse(r, r.Contract.Conflict, message)
	markTransient(r, response.Header, false)
	callOf(r).Event.Contract = callOf(r).route
	return withOutcome(seam.Conflict, response)
}

func (s *Server) inProgress(r *seam.Request) *seam.Response {
	const message = "The first request with this key is still running. Send this one again later, with the same key."
	answer := r.Contract.InFlight.Refusal
	answer.RetryAfter = cmp.Or(callOf(r).Event.Scenario.RetryAfter, answer.RetryAfter)
	response := s.steps.Refuse(r, answer, message)
	markTransient(r, response.Header, true)
	return withOutcome(seam.InProgress, response)
}

func (s *Server) expired(r *seam.Request) *seam.Response {
	const message = "The result of this key has expired, and the key will not execute again."
	return withOutcome(seam.Expired, s.steps.Refuse(r, r.Contract.Retention.Refusal, message))
}

func (s *Server) rateLimited(r *seam.Request, wait time.Duration) *seam.Response {
	return s.rejectFor(r, problem.RateLimit, wait, "The account is over its rate limit.")
}

// unauthorized never asks for Basic authentication, for which a browser would show a dialog.
func (s *Server) unauthorized(r *seam.Request, kind problem.Kind, message string) *seam.Response {
	response := s.reject(r, kind, message)
	response.Header.Set("Www-Authenticate", `Bearer realm="idemspec"`)
	return response
}

func unrouted(w http.ResponseWriter, r *http.Request, allowed []string) {
	answer := problem.Answer(http.StatusNotFound, "not_found")
	message := fmt.Sprintf("No operation has the path %.200s. The dashboard at %s lists the operations.",
		r.URL.EscapedPath(), observe.Prefix)
	if methods := strings.Join(allowed, ", "); methods != "" {
		answer = problem.Answer(http.StatusMethodNotAllowed, "method_not_allowed")
		message = "This path takes only " + methods + "."
		w.Header().Set("Allow", methods)
	}
	exchange := observe.ExchangeOf(w)
	exchange.Event.RefusedKey = strings.Trim(r.Header.Get("Idempotency-Key"), `"`)
	exchange.Refuse(seam.Rejected, answer, message)
}

func withOutcome(outcome seam.Outcome, response *seam.Response) *seam.Response {
	response.Outcome = outcome
	return response
}

func (s *Server) reject(r *seam.Request, kind problem.Kind, message string) *seam.Response {
	return s.rejectFor(r, kind, 0, message)
}

// rejectFor is reject with another Retry-After, unless wait is zero.
func (s *Server) rejectFor(r *seam.Request, kind problem.Kind, wait time.Duration, message string) *seam.Response {
	answer := callOf(r).route.settings.Errors.Answer(kind)
	if kind == problem.StorageFull && r.Contract != nil {
		answer = r.Contract.Errors.StorageFull
	}
	answer.RetryAfter = cmp.Or(wait, answer.RetryAfter)
	response := s.steps.Refuse(r, answer, message)
	if r.Contract != nil && (kind == problem.RateLimit || kind == problem.Unavailable) {
		markTransient(r, response.Header, true)
	}
	return response
}

func refuse(r *seam.Request, answer spec.Answer, message string) *seam.Response {
	return refusal(callOf(r).route, answer, &problem.Problem{Message: message})
}

// refuse answers a problem with the status and the code of its kind.
func (rt *route) refuse(p *problem.Problem) *seam.Response {
	return refusal(rt, rt.settings.Errors.Answer(p.Kind), p)
}

// refusal writes a problem in the shape that the settings state, or else the document's, or else that of RFC 9457.
func refusal(rt *route, answer spec.Answer, p *problem.Problem) *seam.Response {
	p = p.Shortened()
	response := store.Response{Status: answer.Status[0], Header: http.Header{}}
	shape := &rt.settings.Errors
	if !shape.Stated() {
		response.Header, response.Body = rt.generic.Refuse(answer, p)
		shape = problem.Standard()
	}
	mediaType := response.Header.Get("Content-Type")
	if response.Body == nil {
		mediaType, response.Body = shape.Render(answer, p)
	}
	maps.Copy(response.Header, problem.Header(answer, mediaType))
	return &seam.Response{Response: response, Outcome: seam.Rejected, Message: p.Message}
}
