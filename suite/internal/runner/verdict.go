package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/report"
)

// decide gives a report its verdict. The command line, Ginkgo and the Go calls all get theirs here.
func (r *Run) decide(ctx context.Context, found *report.Report) {
	var failures, warnings []string
	for _, result := range history.Where(found.Results, func(result report.Result) bool { return result.Gates }) {
		switch result.Status {
		case report.Fail:
			failures = append(failures, result.ID)
		case report.Warn:
			warnings = append(warnings, result.ID)
		}
	}
	doubts := slices.Concat(r.doubts(found.Results), r.addUnchecked(found))
	r.listStale(found)

	switch {
	case ctx.Err() != nil:
		found.Verdict, found.Reasons = report.Interrupted, []string{client.ErrInterrupted.Error()}
	case len(failures)+len(warnings) > 0:
		found.Verdict = report.Failed
		if len(failures) > 0 {
			found.Reasons = []string{list(failures) + " did not hold"}
		}
		if len(warnings) > 0 {
			found.Reasons = append(found.Reasons, "--strict lets the warnings of "+list(warnings)+" fail the run")
		}
	case len(doubts) > 0:
		found.Verdict, found.Reasons = report.Undecided, history.Unique(doubts)
	default:
		found.Verdict = report.Passed
	}
}

// doubts says why results that hold no failure are still no pass.
func (r *Run) doubts(results []report.Result) (doubts []string) {
	for _, result := range results {
		switch {
		case !result.Gates || result.Broken():
		case result.Status == report.Skip:
			doubts = append(doubts, fmt.Sprintf("%s must run, but was skipped: %s", result.ID, result.Message))
		default:
			doubts = append(doubts, result.Message)
		}
	}
	if err := r.budget.Exhausted(); err != nil {
		doubts = append(doubts, err.Error())
	}
	for _, pattern := range r.config.Gate.MustRun {
		if !slices.ContainsFunc(results, func(result report.Result) bool { return spec.Matches(result.ID, pattern) }) {
			doubts = append(doubts, pattern+" must run, but did not")
		}
	}
	if len(results) == 0 {
		return append(doubts, "no check ran")
	}
	for _, o := range r.operations {
		own := history.Where(results, func(result report.Result) bool { return result.Operation == o.target.Name })
		if len(doubts) == 0 && len(own) > 0 && !slices.ContainsFunc(own, report.Result.Decided) {
			doubts = append(doubts, fmt.Sprintf("no check came to a decision on %s: %s", o.target.Name, own[0].Message))
		}
	}
	return doubts
}

// addUnchecked adds the operations that could not be called to the report, and returns a doubt if there are any.
func (r *Run) addUnchecked(found *report.Report) []string {
	var names []string
	for _, u := range r.config.Unchecked {
		names = append(names, r.redactor.Own(u.Name))
		found.Targets = append(found.Targets, report.TargetReport{
			Name: r.redactor.Own(u.Name), Method: u.Method, URL: r.redactor.Own(u.URL), Profile: u.Profile,
			Untested: spec.Areas(), Notes: []string{r.redactor.Own("not checked: " + u.Reason)},
		})
	}
	if len(names) == 0 {
		return nil
	}
	const named = 3
	return []string{history.List(named, names) +
		" could not be checked; give what is needed, or leave out with --skip-operation"}
}

func list(items []string) string { return history.List(8, history.Unique(items)) }
