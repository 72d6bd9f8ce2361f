package runner

import (
	"fmt"
	"slices"

	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/report"
)

// A rule is an explanation, with the judgement whose check has it.
type rule struct {
	trial.Explanation
	cause *judgement
}

// attribute sets each judgement's cause, so that one fault reads as one finding.
func attribute(judgements []*judgement) {
	byID := map[string]*judgement{}
	var rules []rule
	for _, j := range judgements {
		byID[j.ID] = j
		for _, explanation := range j.check.Explains {
			rules = append(rules, rule{explanation, j})
		}
	}
	rootOf := func(j *judgement) *judgement {
		for range judgements { // bounded, since two checks can stand back for each other
			if j.CausedBy != "" {
				j = byID[j.CausedBy]
			}
		}
		return j
	}
	for _, j := range judgements {
		if j.CausedBy != "" && byID[j.CausedBy] == nil {
			j.Message = fmt.Sprintf("it rests on %s, which does not hold; select that to see why", j.CausedBy)
			j.Status, j.CausedBy = report.Inconclusive, ""
		}
	}
	// A check that stood back for another's failure has no excuse if there was none.
	hasNoExcuse := func(j *judgement) bool { return j.CausedBy != "" && !rootOf(j).Broken() }
	for _, j := range history.Where(judgements, hasNoExcuse) {
		j.Status, j.CausedBy, j.isUnclear = report.Inconclusive, "", true
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return b.Rank - a.Rank })
	for _, r := range rules {
		for _, j := range judgements {
			switch {
			case j.CausedBy != "" || rootOf(r.cause) == j:
			case r.explains(j):
				j.CausedBy = r.cause.ID
			case j.isUnclear && r.explainsAnything(j):
				j.Status, j.CausedBy, j.Message = report.Skip, r.cause.ID, trial.Blocked{By: r.cause.ID}.Error()
			}
		}
	}
	for _, j := range judgements {
		if j.CausedBy != "" {
			j.CausedBy = rootOf(j).ID
		}
	}
}

func (r rule) explains(j *judgement) bool {
	isAsGrave := r.cause.Status == report.Fail || r.cause.Status == report.Warn && j.Status == report.Warn
	return isAsGrave && j.Broken() && (r.If == 0 || r.cause.symptoms&r.If != 0) &&
		j.symptoms&^r.Showing == 0 && matchesAny(j.ID, r.Of)
}

// explainsAnything reports whether the rule would account for whatever a check could have found.
func (r rule) explainsAnything(j *judgement) bool {
	return r.cause.Status == report.Fail && r.If == 0 && r.Showing == history.AnySymptom && matchesAny(j.ID, r.Of)
}

// couldExplain reports whether a failure of one check could account for one of another.
func couldExplain(cause *trial.Check, id string) bool {
	namesIt := func(e trial.Explanation) bool { return matchesAny(id, e.Of) }
	return cause.ID != id && slices.ContainsFunc(cause.Explains, namesIt)
}
