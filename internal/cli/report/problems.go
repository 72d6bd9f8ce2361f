package report

import (
	"fmt"
	"slices"

	"github.com/idemspec/idemspec/suite"
)

// A problem is one root cause on one operation, with the results that follow from it.
type problem struct {
	suite.Result
	Follows []suite.Result
	On      *section
}

// Anchor is the problem's id in the page.
func (p problem) Anchor() string { return fmt.Sprint(p.On.Anchor(), "-", p.ID) }

// A fault is a problem, and the same one on other operations.
type fault struct {
	problem
	Elsewhere []problem
}

// faultsOf returns the problems of a run, the gravest first. With many operations, those of one check become one.
func faultsOf(sections []*section, many bool) (faults []fault) {
	for _, s := range sections {
		for _, p := range s.Problems {
			same := slices.IndexFunc(faults, func(f fault) bool {
				return many && f.ID == p.ID && gravity(f.Result) == gravity(p.Result)
			})
			if same < 0 {
				faults = append(faults, fault{problem: p})
			} else {
				faults[same].Elsewhere = append(faults[same].Elsewhere, p)
			}
		}
	}
	slices.SortStableFunc(faults, func(a, b fault) int { return gravity(a.Result) - gravity(b.Result) })
	return faults
}

// Operations counts the operations that have the fault.
func (f fault) Operations() int { return 1 + len(f.Elsewhere) }

// problemsOf returns what needs attention, the gravest first.
func problemsOf(s *section) []problem {
	results, byID := s.Results, map[string]suite.Result{}
	for _, result := range results {
		byID[result.ID] = result
	}
	rootOf := func(result suite.Result) string {
		for range results { // bounded, should causes ever form a ring
			cause, found := byID[result.CausedBy]
			// A result that gates is never folded away beneath one that does not.
			if !found || result.Gates && !cause.Gates && result.Status != suite.Inconclusive {
				break
			}
			result = cause
		}
		return result.ID
	}
	var problems []problem
	for _, result := range results {
		if rootOf(result) == result.ID && (result.Gates || result.Status != suite.Pass && result.Status != suite.Skip) {
			follows := where(results, func(r suite.Result) bool { return r.ID != result.ID && rootOf(r) == result.ID })
			problems = append(problems, problem{result, follows, s})
		}
	}
	slices.SortStableFunc(problems, func(a, b problem) int { return gravity(a.Result) - gravity(b.Result) })
	return mergeUndecided(problems)
}

// mergeUndecided groups checks that one thing, such as a refused credential, kept from deciding.
func mergeUndecided(problems []problem) []problem {
	var distinct []problem
	for _, p := range problems {
		same := slices.IndexFunc(distinct, func(earlier problem) bool {
			return p.Status == suite.Inconclusive && earlier.Status == p.Status && earlier.Message == p.Message
		})
		if same < 0 {
			distinct = append(distinct, p)
		} else {
			distinct[same].Follows = slices.Concat(distinct[same].Follows, []suite.Result{p.Result}, p.Follows)
		}
	}
	return distinct
}

func gravity(result suite.Result) int {
	rank := slices.Index(outcomes, outcomeOf(result))
	if !result.Gates {
		rank += len(outcomes)
	}
	return rank
}

// Broken returns the consequences that were seen to be broken too.
func (p problem) Broken() []suite.Result {
	return where(p.Follows, func(r suite.Result) bool { return len(r.Findings) > 0 })
}

// Blocked counts the checks that could not decide for the same cause.
func (p problem) Blocked() int { return len(p.Follows) - len(p.Broken()) }

// AlsoOn names the first few other operations that have the fault.
func (f fault) AlsoOn() string {
	const shown = 4
	var names []string
	for _, p := range f.Elsewhere {
		names = append(names, p.Operation)
	}
	return some(shown, names)
}
