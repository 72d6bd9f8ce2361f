package runner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/baseline"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/checks"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/report"
	"github.com/idemspec/idemspec/suite/settings"
)

// results returns what the checks so far came to, in the order of the requirements, with their causes and with
// what the gate makes of them.
func (o *operation) results() (results []report.Result) {
	var judgements []*judgement
	for _, check := range o.selection.allowed {
		if j := o.judgements[check.ID]; j != nil {
			copied := *j
			copied.Known = o.target.Line(o.excuse(j))
			judgements = append(judgements, &copied)
		}
	}
	attribute(judgements)
	for _, j := range judgements {
		excuseOfCause := ""
		if i := slices.IndexFunc(judgements, func(cause *judgement) bool { return cause.ID == j.CausedBy }); i >= 0 {
			excuseOfCause = judgements[i].Known
		}
		if j.Broken() {
			j.Known = cmp.Or(j.Known, excuseOfCause)
		}
		j.Gates = gates(o.run.config.Gate, j, excuseOfCause != "")
		results = append(results, j.Result)
	}
	return results
}

func gates(gate settings.Gate, j *judgement, followsKnown bool) bool {
	mustRun := matchesAny(j.ID, gate.MustRun)
	switch {
	case j.Broken():
		return j.Known == "" && (j.Status == report.Fail || gate.Strict)
	case j.Status == report.Inconclusive:
		return mustRun || j.check.Essential || j.Level == spec.Required
	case j.Status == report.Skip:
		return mustRun || j.check.Essential && !followsKnown && !j.isForbidden
	}
	return false
}

// excuse returns why a result's findings are accepted, or "" unless all are: a further field that breaks is news.
func (o *operation) excuse(j *judgement) string {
	var reasons []string
	known := o.run.config.Gate.Known
	for _, finding := range j.Findings {
		i := slices.IndexFunc(known, func(k report.Known) bool {
			return baseline.Entry(k).Covers(o.run.redactor, j.ID, j.Operation, finding.Subject)
		})
		if i >= 0 {
			reasons = append(reasons, cmp.Or(known[i].Reason, "no reason given"))
		} else if !j.check.CasesAreOneFault {
			return ""
		}
	}
	return strings.Join(history.Unique(reasons), "; ")
}

// isListed reports whether the known failures have an entry for a check.
func (o *operation) isListed(id string) bool {
	return slices.ContainsFunc(o.run.config.Gate.Known, func(k report.Known) bool {
		return baseline.Entry(k).Names(o.run.redactor, id, o.target.Name)
	})
}

// listStale lists the known failures that are no longer needed.
func (r *Run) listStale(found *report.Report) {
	all := checks.All()
	// A failure that follows from a race comes and goes, so it has passed only once its cause has.
	hasPassed := func(result report.Result) bool {
		return result.Status == report.Pass && !slices.ContainsFunc(found.Results, func(cause report.Result) bool {
			return cause.Operation == result.Operation && cause.Broken() && couldExplain(withID(all, cause.ID), result.ID)
		})
	}
	for _, known := range r.config.Gate.Known {
		entry := baseline.Entry(known)
		named := history.Where(found.Results, func(result report.Result) bool {
			return entry.Names(r.redactor, result.ID, result.Operation)
		})
		hasTarget := slices.ContainsFunc(found.Targets, func(t report.TargetReport) bool {
			return entry.HoldsFor(r.redactor, t.Name)
		})
		known.Reason = r.operations[0].target.Line(known.Reason)
		switch {
		case !hasMatch(all, known.ID) || !hasTarget:
			found.Unmatched = append(found.Unmatched, known)
		case len(named) > 0 && history.HowMany(named, hasPassed) == len(named):
			found.NowPassing = append(found.NowPassing, known)
		}
	}
}
