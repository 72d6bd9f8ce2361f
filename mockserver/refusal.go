package mockserver

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// maxMessage bounds a message, which may quote what a client sent.
const maxMessage = 600

func (s *Server) conflict(r *seam.Request) *seam.Response {
	return as(seam.Conflict, s.steps.Refuse(r, r.Contract.Conflict, "This key was used with another request. A new request needs a new key."))
}

func (s *Server) inProgress(r *seam.Request) *seam.Response {
	answer := r.Contract.InFlight.Refusal
	answer.RetryAfter = cmp.Or(callOf(r).event.Scenario.RetryAfter, answer.RetryAfter)
	response := s.steps.Refuse(r, answer, "The first request with this key is still running. Send this one again later, with the same key.")
	markTransient(r, response.Header, true)
	return as(seam.InProgress, response)
}

func (s *Server) expired(r *seam.Request) *seam.Response {
	return as(seam.Expired, s.steps.Refuse(r, r.Contract.Retention.Refusal, "The result of this key has expired, and the key will not execute again."))
}

func as(outcome seam.Outcome, response *seam.Response) *seam.Response {
	response.Outcome = outcome
	return response
}

func (s *Server) reject(r *seam.Request, kind problem.Kind, message string) *seam.Response {
	return s.rejectFor(r, kind, 0, message)
}

// rejectFor also says how long to wait, if not the kind's own time.
func (s *Server) rejectFor(r *seam.Request, kind problem.Kind, wait time.Duration, message string) *seam.Response {
	answer := callOf(r).route.settings.Errors.Answer(kind)
	if kind == problem.StorageFull && r.Contract != nil {
		answer = r.Contract.Errors.StorageFull
	}
	answer.RetryAfter = cmp.Or(wait, answer.RetryAfter)
	return s.steps.Refuse(r, answer, message)
}

func (s *Server) refuse(r *seam.Request, answer spec.Answer, message string) *seam.Response {
	return s.refuseProblem(r, answer, &problem.Problem{Message: message})
}

func (s *Server) refuseProblem(r *seam.Request, answer spec.Answer, p *problem.Problem) *seam.Response {
	return refusal(callOf(r).route, answer, p)
}

// refusal writes a problem in the shape that the settings state, or else the document's, or else that of RFC 9457.
func refusal(rt *route, answer spec.Answer, p *problem.Problem) *seam.Response {
	p = &problem.Problem{Message: shorten(p.Message, maxMessage), Field: shorten(p.Field, maxMessage), Execution: p.Execution}
	var mediaType string
	var body []byte
	found := rt != nil && rt.settings.Errors.Stated()
	if found {
		mediaType, body = rt.settings.Errors.Render(answer, p)
	} else if rt != nil {
		message := p.Message
		if p.Execution != "" {
			message += " Its id is " + p.Execution + "."
		}
		mediaType, body, found = rt.generic.Error(answer.Status[0], answer.Code, message, p.Field)
	}
	if !found {
		mediaType, body = problem.Standard().Render(answer, p)
	}

	header := http.Header{"Content-Type": {mediaType}}
	if answer.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int((answer.RetryAfter+time.Second-1)/time.Second)))
	}
	if answer.Documented {
		header.Set("Link", "<"+problem.Documentation+`>; rel="describedby"; type="text/html"`)
	}
	return &seam.Response{
		Response: store.Response{Status: answer.Status[0], Header: header, Body: body},
		Outcome:  seam.Rejected, Message: p.Message,
	}
}

func shorten(text string, length int) string {
	if len(text) <= length {
		return text
	}
	return strings.ToValidUTF8(text[:length/2]+"…"+text[len(text)-length/2:], "")
}
