package suite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	knownfailure "github.com/idemspec/idemspec/internal/baseline"
	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/spec"
)

// essential checks must pass, unless they are deselected: without them a pass would mean nothing.
var essential = []string{"replay.executes-once", "concurrency.executes-once"}

// weigh marks a result as known, or as one that gates.
func (g Gate) weigh(result *Result, secrets *redact.Redactor) {
	if result.Known = g.excuse(result, secrets); result.Known != "" {
		return
	}
	mustRun := matchesAny(result.ID, g.MustRun) || slices.Contains(essential, result.ID)
	switch result.Status {
	case Fail:
		result.Gates = true
	case Warn:
		result.Gates = g.Strict
	case Inconclusive:
		result.Gates = mustRun || result.Level == spec.Required
	case Skip:
		result.Gates = mustRun
	}
}

func (r *run) names(k Known, result Result) bool {
	return knownfailure.Entry(k).Names(r.redactor, result.ID, result.Operation)
}

// excuse returns why a result's findings are accepted, or "" unless all are: a further field that breaks is news.
func (g Gate) excuse(result *Result, secrets *redact.Redactor) string {
	var reasons []string
	for _, finding := range result.Findings {
		i := slices.IndexFunc(g.Known, func(k Known) bool {
			return knownfailure.Entry(k).Covers(secrets, result.ID, result.Operation, finding.Subject)
		})
		if i < 0 {
			return ""
		}
		reasons = append(reasons, cmp.Or(g.Known[i].Reason, "no reason given"))
	}
	return strings.Join(unique(reasons), "; ")
}

// decide gives a report its verdict.
func (r *run) decide(ctx context.Context, report *Report) {
	var failures, doubts []string
	decided := false
	for i := range report.Results {
		result := &report.Results[i]
		r.config.Gate.weigh(result, r.redactor)
		result.Known = r.line(result.Known)
		decided = decided || result.Status == Pass || result.broken()
		switch {
		case !result.Gates:
		case result.broken():
			failures = append(failures, result.ID)
		case result.Status == Skip:
			doubts = append(doubts, fmt.Sprintf("%s must run, but was skipped: %s", result.ID, result.Message))
		default:
			doubts = append(doubts, result.Message)
		}
	}
	if r.budget.cutShort() {
		doubts = append(doubts, r.budget.complaint())
	}
	if !decided && len(doubts) == 0 {
		doubts = append(doubts, "no check came to a decision: "+report.Results[0].Message)
	}
	r.reconcile(report)

	switch {
	case ctx.Err() != nil:
		report.Verdict, report.Reasons = Interrupted, []string{"the run was interrupted"}
	case len(failures) > 0:
		report.Verdict, report.Reasons = Failed, []string{list(unique(failures)) + " did not hold"}
	case len(doubts) > 0:
		report.Verdict, report.Reasons = Undecided, unique(doubts)
	default:
		report.Verdict = Passed
	}
}

// reconcile lists the known failures that are no longer needed.
func (r *run) reconcile(report *Report) {
	for _, known := range r.config.Gate.Known {
		named := count(report.Results, func(result Result) bool { return r.names(known, result) })
		passed := count(report.Results, func(result Result) bool { return r.names(known, result) && result.Status == Pass })
		known.Reason = r.line(known.Reason)
		hasCheck := slices.ContainsFunc(spec.Requirements(), func(r *spec.Requirement) bool { return matchesAny(r.ID, []string{known.ID}) })
		hasTarget := slices.ContainsFunc(r.sessions, func(s *session) bool { return knownfailure.Entry(known).HoldsFor(r.redactor, s.name) })
		switch {
		case !hasCheck || !hasTarget:
			report.Unmatched = append(report.Unmatched, known)
		case passed > 0 && passed == named:
			report.NowPassing = append(report.NowPassing, known)
		}
	}
}

// finish cleans up after a session, and sums it up.
func (s *session) finish(ctx context.Context, results []Result) TargetReport {
	summary := TargetReport{
		Name: s.name, Method: s.sample.Method, URL: s.line(s.sample.URL().String()), Profile: cmp.Or(s.contract.Profile, spec.DefaultProfile),
		Witness: s.line(s.witness.String()), Executions: s.ledger.executions(),
	}
	switch {
	case s.counts() && s.gauge.step != 0:
		counter := fmt.Sprintf("the counter, which an execution moves by %s", number(s.gauge.step))
		summary.Witness = strings.TrimPrefix(summary.Witness+", and "+counter, ", and ")
	case s.counter != nil:
		summary.Notes = append(summary.Notes, s.line("hidden effects were not fully checked: "+cmp.Or(s.gauge.doubt, "the counter was never calibrated")))
	default:
		summary.Notes = append(summary.Notes, "hidden effects, such as a second charge behind a replayed answer, were not checked; needs --counter")
	}
	if end := s.halted.Load(); end != nil && end.causedBy != "" {
		summary.Notes = append(summary.Notes, "the run stopped early, to spare the target: "+end.causedBy+" does not hold")
	}
	for _, area := range spec.Areas() {
		if !slices.ContainsFunc(results, func(r Result) bool { return r.Area == area && (r.Status == Pass || r.broken()) }) {
			summary.Untested = append(summary.Untested, area)
		}
	}
	summary.CleanedUp, summary.Remaining = s.cleanUp(ctx)
	return summary
}

func unique[T comparable](items []T) (kept []T) {
	for _, item := range items {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}
