package runner

import (
	"cmp"
	"errors"
	"fmt"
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
	tested                              []string
	isTemporary, isForbidden, isUnclear bool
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
	j.Exchanges = o.showAll(j, outcome)
	for _, finding := range outcome.Findings {
		j.Calls = history.Unique(append(j.Calls, o.showCalls(finding.Calls)...))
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
		j.Status, j.Message, j.Needs = report.Skip, err.Error(), skipped.Flags
		j.Inapplicable, j.isForbidden = skipped.Inapplicable, skipped.Forbidden
	case isBlocked:
		j.Status, j.Message, j.CausedBy = report.Skip, err.Error(), blocked.By
	default:
		j.Status, j.Message, j.isTemporary = report.Inconclusive, err.Error(), trial.IsTemporary(err)
		_, j.isUnclear = errors.AsType[trial.Unclear](err)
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
