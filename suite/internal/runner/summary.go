package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/checks"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/report"
)

// summary says what the run learnt of the target as a whole, and what it could not test.
func (o *operation) summary(results []report.Result) report.TargetReport {
	t, c := o.target, o.session.Client
	witnesses := slices.Concat([]string{c.API.Witness.String()}, o.session.Meter.Describe())
	summary := report.TargetReport{
		Name: t.Name, Method: t.Sample.Method, URL: t.Line(t.Sample.URL().String()), Profile: t.Profile(),
		Witness:    t.Line(strings.TrimPrefix(strings.Join(witnesses, ", and "), ", and ")),
		Executions: c.Executions(), CleanedUp: o.removed, Remaining: o.remaining,
		UntestedFields: o.untestedFields(),
	}
	for _, note := range o.notes(results) {
		summary.Notes = append(summary.Notes, t.Line(note))
	}
	for _, area := range spec.Areas() {
		if !slices.ContainsFunc(results, func(r report.Result) bool { return r.Area == area && r.Decided() }) {
			summary.Untested = append(summary.Untested, area)
		}
	}
	for _, check := range checks.All() {
		isSettled := func(r report.Result) bool { return r.ID == check.ID && (r.Decided() || r.Inapplicable) }
		isAreaTested := !slices.Contains(summary.Untested, check.Requirement().Area())
		if check.Main && isAreaTested && !slices.ContainsFunc(results, isSettled) {
			summary.UntestedMain = append(summary.UntestedMain, check.ID)
		}
	}
	return summary
}

func (o *operation) notes(results []report.Result) (notes []string) {
	switch meter := o.session.Meter; {
	case !slices.ContainsFunc(results, report.Result.Decided): // then nothing at all was checked
	case !o.target.HasCounter():
		notes = append(notes, "hidden effects, such as a second charge behind a replayed answer, were not checked; "+
			"needs --counter or --downstream")
	case len(meter.Doubts()) > 0 || len(meter.Describe()) == 0:
		doubt := cmp.Or(meter.Doubts().Doubt(), "the counter was never calibrated")
		notes = append(notes, "hidden effects were not fully checked: "+doubt)
	}
	notes = append(notes, o.session.Meter.Notes()...)
	if j := o.judgements["concurrency.whole-execution"]; j != nil && j.Status == report.Pass && o.target.Slow == nil {
		notes = append(notes, "a lock that ends during longer work than the sample's was not checked; needs --slow-data")
	}
	if made := o.session.Client.SetUps(); made > 0 && len(o.target.ParentCleanups) == 0 && o.target.Cleanup != nil {
		notes = append(notes, fmt.Sprintf("what the set-up made for %d keys remains; "+
			"a further --cleanup with {{setup/id}} would remove it", made))
	}
	if blocked, is := errors.AsType[trial.Blocked](o.stopped); is {
		notes = append(notes, "the run stopped early, to spare the target: "+blocked.By+" does not hold")
	}
	for _, check := range o.selection.selected {
		if j := o.judgements[check.ID]; j != nil && j.isForbidden {
			notes = append(notes, j.Message+", which were therefore not tested")
		}
	}
	return history.Unique(notes)
}

// untestedFields lists the sample's fields in which no change was judged, though the run set out to change each.
func (o *operation) untestedFields() (names []string) {
	var tested []string
	wasAsked := false
	for _, j := range o.judgements {
		tested = append(tested, j.tested...)
		isStalled := j.isForbidden || j.CausedBy != "" || j.Status == report.Inconclusive
		wasAsked = wasAsked || j.check.TestsEachField && !isStalled
	}
	for _, field := range o.target.ComparedFields() {
		if wasAsked && !slices.Contains(tested, field) {
			names = append(names, o.target.Line(field))
		}
	}
	return history.Unique(names)
}
