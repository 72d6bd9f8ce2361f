package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// A section is the part of an outline about one operation.
type section struct {
	suite.TargetReport
	number   int
	Results  []suite.Result
	Tally    tally
	Areas    []area
	Problems []problem
}

type area struct {
	Name    string
	Results []suite.Result
	Tally   tally
	// UntestedMain is the area's main check, if others came to a decision and that one did not.
	UntestedMain string
}

func sectionOf(number int, target suite.TargetReport, results []suite.Result) *section {
	s := &section{TargetReport: target, number: number, Results: results, Tally: tallyOf(results)}
	for _, name := range spec.Areas() {
		if a := s.Area(name); len(a.Results) > 0 {
			s.Areas = append(s.Areas, a)
		}
	}
	s.Problems = problemsOf(s)
	return s
}

// Area returns the results of one area, which may be none.
func (s *section) Area(name string) area {
	a := area{Name: name, Results: where(s.Results, func(r suite.Result) bool { return r.Area == name })}
	a.Tally = tallyOf(a.Results)
	for _, id := range s.UntestedMain {
		if spec.Matches(id, name) {
			a.UntestedMain = id
		}
	}
	return a
}

// Outcome is a pass only if the area's main check is among those that passed.
func (a area) Outcome() outcome {
	if worst := a.Tally.Worst(); worst != passed || a.UntestedMain == "" {
		return worst
	}
	return partial
}

func (a area) String() string {
	if a.UntestedMain != "" {
		return fmt.Sprintf("%s; %s is unproven", a.Tally, a.UntestedMain)
	}
	return a.Tally.String()
}

// Outcome says what the operation did to the verdict, or else the worst that was seen on it.
func (s *section) Outcome() outcome {
	switch {
	case len(s.Results) == 0:
		return unchecked
	case slices.ContainsFunc(s.Results, func(r suite.Result) bool { return r.Gates && r.Broken() }):
		return failed
	case slices.ContainsFunc(s.Results, func(r suite.Result) bool { return r.Gates }):
		return inconclusive
	}
	return s.Tally.Worst()
}

// Gist says in one line what is wrong with the operation, or else what came of its checks.
func (s *section) Gist() string {
	var ids []string
	for _, p := range s.Problems {
		if p.Gates || !s.Problems[0].Gates {
			ids = append(ids, p.ID)
		}
	}
	switch {
	case len(s.Results) == 0:
		return strings.TrimPrefix(strings.Join(s.Notes, "; "), "not checked: ")
	case len(ids) == 0:
		return s.Tally.String()
	case s.Stalled():
		return gist(s.Problems[0].Result)
	}
	return some(3, ids)
}

// Anchor is the section's id in the page.
func (s *section) Anchor() string { return fmt.Sprint("operation-", s.number) }

// A fact qualifies the results of a target.
type fact struct{ Label, Text string }

// shownRemains is how many leftovers are named outside the JSON report.
const shownRemains = 12

// remains names the first leftovers. Those in a row that have one reason share it.
func (s *section) remains() string {
	shown := slices.Clone(s.Remaining[:min(len(s.Remaining), shownRemains)])
	for i := 1; i < len(shown); i++ {
		if name, reason, _ := strings.Cut(shown[i-1], ": "); strings.HasSuffix(shown[i], ": "+reason) {
			shown[i-1] = name
		}
	}
	if more := len(s.Remaining) - shownRemains; more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more (--json lists all)", more))
	}
	return strings.Join(shown, ", ")
}

// Facts says how far the results of the section can be trusted, and what the run left behind.
func (s *section) Facts() []fact {
	facts := []fact{{"witness", s.Witness}, {"executions", fmt.Sprint(s.Executions)}}
	if s.CleanedUp > 0 {
		facts = append(facts, fact{"cleaned up", fmt.Sprint(s.CleanedUp)})
	}
	facts = append(facts, fact{"remaining", s.remains()}, fact{"untested", strings.Join(s.Untested, ", ")})
	if len(s.UntestedFields) > 0 {
		facts = append(facts, fact{"untested", "the fields " + s.untestedFields()})
	}
	for _, note := range s.Notes {
		facts = append(facts, fact{"note", note})
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Text == "" })
}

func (s *section) untestedFields() string {
	return strings.Join(s.UntestedFields, ", ") + " (give other values with --other-data)"
}

// Stalled reports whether checks ran, and none of them could decide.
func (s *section) Stalled() bool {
	return s.Tally[inconclusive] > 0 && !slices.ContainsFunc(s.Results, suite.Result.Decided)
}

// Leads reports whether a result heads one of the section's problems.
func (s *section) Leads(result suite.Result) bool {
	return slices.ContainsFunc(s.Problems, func(p problem) bool { return p.ID == result.ID })
}

// Address is the target's method and URL.
func (s *section) Address() string { return s.Method + " " + s.URL }
