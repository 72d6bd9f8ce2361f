package proxy

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
	"github.com/idemspec/idemspec/mockserver/internal/problem"
	"github.com/idemspec/idemspec/spec"
)

// A substitute is what a scenario answers without calling the upstream.
type substitute struct {
	outcome seam.Outcome
	answer  spec.Answer
}

var substitutes = map[scenario.Answer]substitute{
	scenario.Fail:        {seam.Failed, problem.Standard().Answer(problem.Failed)},
	scenario.RateLimited: {seam.Rejected, problem.Standard().Answer(problem.RateLimit)},
	scenario.Unavailable: {seam.Rejected, problem.Standard().Answer(problem.Unavailable)},
	scenario.StorageFull: {seam.Rejected, problem.Standard().Answer(problem.StorageFull)},
	scenario.QuotaSpent:  {seam.Rejected, problem.Standard().Answer(problem.Quota)},
	scenario.Expired:     {seam.Expired, problem.Answer(http.StatusGone, "idempotency_key_expired")},
	scenario.InProgress: {seam.InProgress, spec.Answer{
		Status: []int{http.StatusConflict}, Code: "idempotency_in_progress", RetryAfter: time.Second,
	}},
}

// steer plays the part of a scenario that comes before the work, and reports whether the request goes on.
func (c *call) steer() bool {
	chosen, err := c.Steer(c.request.URL.Path, c.Event.Keyed || c.handler.isSink())
	if err == nil && chosen.Prefer != (scenario.Preference{}) {
		err = errors.New("code and example name a response of a document, and a proxy has none; use the scenario fail")
	}
	if err != nil {
		c.Refuse(seam.Rejected, problem.Standard().Answer(problem.Invalid), err.Error())
		return false
	}
	if chosen.Drop == scenario.DropRequest {
		c.Event.Outcome = seam.Dropped
		return false
	}
	given, isGiven := substitutes[chosen.Answer]
	if isGiven {
		c.waitOutSlow()
		answer := problem.Fill(spec.Answer{RetryAfter: chosen.RetryAfter}, given.answer)
		c.Refuse(given.outcome, answer, "The scenario "+string(chosen.Answer)+" answered in place of the API.")
	}
	return !isGiven
}

// waitOutSlow waits until a request has taken as long as its scenario says.
func (c *call) waitOutSlow() {
	if c.Event.Scenario.Slow == 0 {
		return
	}
	select {
	case <-time.After(c.Event.Scenario.Slow - time.Since(c.Event.Start)):
	case <-c.request.Context().Done():
	case <-c.handler.open.Done():
	}
}

// playAfterWork lets the upstream finish its answer, unless that may be a stream, and then delays or replaces it.
func (c *call) playAfterWork(answer *http.Response, isJSON bool) {
	body, chosen := answer.Body, c.Event.Scenario
	if isJSON || answer.ContentLength >= 0 {
		start, _ := io.ReadAll(io.LimitReader(body, maxStart)) // an error comes again with the next read
		answer.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(start), body), body}
	}
	if chosen.Answer == scenario.Pending && isSuccess(answer.StatusCode) {
		body.Close()
		maps.DeleteFunc(answer.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "Content-") })
		setJSON(answer, http.StatusAccepted, `{"status":"pending"}`)
		c.Event.Outcome = seam.Pending
	} else {
		c.waitOutSlow()
	}
	if chosen.Drop != "" {
		body.Close()
		answer.Body = http.NoBody
	}
}
