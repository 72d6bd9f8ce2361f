package runner

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/report"
)

// A judgement is a result, with what is needed to repeat it, to find its cause and to gate on it.
type judgement struct {
	report.Result
	check    *trial.Check
	symptoms history.Symptom
	// tested lists the fields in which it judged a change.
	tested                   []string
	isTemporary, isForbidden bool
}

// blankResult returns a check's result before it has run.
func (o *operation) blankResult(check *trial.Check) report.Result {
	requirement := check.Requirement()
	return report.Result{
		ID: check.ID, Area: requirement.Area(), Operation: o.target.Name,
		Level: o.target.Contract.Level(requirement), Requirement: requirement.Text,
	}
}

// judge turns an outcome into a result. All text from the target passes here, and is made safe.
func (o *operation) judge(check *trial.Check, outcome trial.Outcome, began time.Time) *judgement {
	j := &judgement{Result: o.blankResult(check), check: check, tested: outcome.Tested}
	j.Status, j.Message = report.Pass, strings.Join(outcome.Notes, "; ")
	for _, finding := range outcome.Findings {
		if j.symptoms |= finding.Symptom; finding.Level == spec.Required {
			j.Status = report.Fail
		} else if j.Status == report.Pass {
			j.Status = report.Warn
		}
	}
	if outcome.Err != nil {
		j.endEarly(outcome.Err)
	}
	j.Message, j.DurationMS = o.target.Line(j.Message), milliseconds(time.Since(began))
	if j.Broken() {
		o.explain(j, outcome.Findings)
	}
	for _, x := range evidence(j, outcome) {
		j.Exchanges = append(j.Exchanges, o.show(x, j.Status != report.Pass || o.run.config.KeepBodies))
	}
	return j
}

// endEarly takes in why a check did not reach its end. What it had found by then stands.
func (j *judgement) endEarly(err error) {
	skipped, isSkipped := errors.AsType[*trial.Skipped](err)
	blocked, isBlocked := errors.AsType[trial.Blocked](err)
	switch {
	case j.Status == report.Fail:
	case j.Status == report.Warn && (isSkipped || isBlocked || j.Level == spec.Advisory):
		// Any other warning must not stand in for a required verdict that was never reached.
	case isSkipped:
		j.Status, j.Message, j.Needs, j.isForbidden = report.Skip, err.Error(), skipped.Flags, skipped.Forbidden
	case isBlocked:
		j.Status, j.Message, j.CausedBy = report.Skip, err.Error(), blocked.By
	default:
		j.Status, j.Message, j.isTemporary = report.Inconclusive, err.Error(), trial.IsTemporary(err)
	}
}

func (o *operation) explain(j *judgement, findings []trial.Finding) {
	line := o.target.Line
	for _, f := range findings {
		shown := report.Finding{Subject: line(f.Subject), Expected: line(f.Expected), Got: line(f.Got)}
		j.Findings = append(j.Findings, shown)
	}
	command := o.run.redactor.Own(cmp.Or(o.target.Given.Command, o.run.config.Command, "idemspec check …"))
	j.Findings, j.Usually = history.Unique(j.Findings), j.check.Requirement().Usually
	j.Again = fmt.Sprintf("%s --only %s --seed %d", command, j.ID, o.run.config.Seed)
}

// How much of the evidence goes into a report.
const (
	shownBody      = 1000
	shownKey       = 150
	shownExchanges = 24
)

// evidence picks the exchanges that bear on a result.
func evidence(j *judgement, outcome trial.Outcome) []*history.Exchange {
	all := outcome.Exchanges
	bears := func(x *history.Exchange) bool {
		return slices.ContainsFunc(outcome.Findings, func(f trial.Finding) bool {
			return f.On == nil || f.On.Slot() == x.Slot() || f.With == x
		})
	}
	firstRacer := slices.IndexFunc(all, func(x *history.Exchange) bool { return x.Race != 0 })
	switch {
	case j.Status == report.Inconclusive:
		const lastFew = 4
		return all[max(len(all)-lastFew, 0):]
	case j.Status == report.Pass && j.check.ShowsRace && firstRacer >= 0:
		bears = func(x *history.Exchange) bool { return x.Race == all[firstRacer].Race }
	case !j.Broken():
		return nil
	}
	shown := history.Where(all, bears)
	if len(shown) <= shownExchanges {
		return shown
	}
	// Of too many, those matter most that show a finding or an execution, and then the latest.
	kept := history.Executions(shown...)
	for _, f := range outcome.Findings {
		kept = append(kept, f.On)
	}
	kept = kept[:min(len(kept), shownExchanges/2)]
	latest := shown[len(shown)-shownExchanges+len(kept):]
	kept = append(kept, latest...)
	return history.Where(shown, func(x *history.Exchange) bool { return slices.Contains(kept, x) })
}

func (o *operation) show(x *history.Exchange, withBodies bool) report.Exchange {
	redactor, sent := o.run.redactor, x.Outgoing
	shown := report.Exchange{
		Number: x.Number, Race: x.Race, Key: redactor.Excerpt(x.Key, shownKey),
		SentMS: milliseconds(x.Sent.Sub(o.run.started)), DoneMS: milliseconds(x.Done.Sub(o.run.started)),
		Method: sent.Method, URL: o.target.Line(sent.URL.String()), RequestHeader: redactor.Header(sent.Header),
		Status: x.SentStatus(), ResponseHeader: redactor.Header(x.Header), Cut: x.Cut.String(),
	}
	if withBodies {
		shown.RequestBody = redactor.Body(sent.Body, int64(len(sent.Body)), shownBody)
		shown.ResponseBody = redactor.Body(x.Body, x.Size, shownBody)
	}
	if x.Status < http.StatusBadRequest {
		shown.Identity = o.target.Line(x.Marks.String())
	}
	if x.Err != nil {
		shown.Error = o.target.Line(x.Err.Error())
	}
	return shown
}
