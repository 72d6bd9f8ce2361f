// Package report shows a run to people and to CI systems. Every format is drawn from one outline.
package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// An outline is a report, arranged for reading.
type outline struct {
	*suite.Report
	Tally    tally
	Sections []section
}

// A section is the part of an outline about one target.
type section struct {
	suite.TargetReport
	Results  []suite.Result
	Areas    []area
	Problems []problem
	Unlocks  []unlock
}

type area struct {
	Name    string
	Results []suite.Result
	Tally   tally
}

// A problem is one root cause, with the results that follow from it.
type problem struct {
	suite.Result
	Follows []suite.Result
}

// An unlock is a flag, and the skipped checks that ask for it.
type unlock struct {
	Flag   string
	Checks []string
}

func outlineOf(report *suite.Report) outline {
	o := outline{Report: report, Tally: tallyOf(report.Results)}
	for _, target := range report.Targets {
		results := where(report.Results, func(r suite.Result) bool { return r.Operation == target.Name })
		s := section{target, results, areasOf(results), problemsOf(results), unlocksOf(results)}
		if s.Stalled() {
			s.Unlocks = nil // no flag helps before the target answers
		}
		o.Sections = append(o.Sections, s)
	}
	return o
}

func where(results []suite.Result, wanted func(suite.Result) bool) []suite.Result {
	return slices.DeleteFunc(slices.Clone(results), func(r suite.Result) bool { return !wanted(r) })
}

func areasOf(results []suite.Result) []area {
	var areas []area
	for _, name := range spec.Areas() {
		if within := where(results, func(r suite.Result) bool { return r.Area == name }); len(within) > 0 {
			areas = append(areas, area{name, within, tallyOf(within)})
		}
	}
	return areas
}

// problemsOf returns what needs attention, the gravest first.
func problemsOf(results []suite.Result) []problem {
	byID := map[string]suite.Result{}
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
			problems = append(problems, problem{result, follows})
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

var flagName = regexp.MustCompile(`\B--[a-z][a-z0-9-]*`)

func unlocksOf(results []suite.Result) []unlock {
	var unlocks []unlock
	for _, result := range results {
		flag := flagName.FindString(result.Message)
		if result.Status != suite.Skip || flag == "" {
			continue
		}
		i := slices.IndexFunc(unlocks, func(u unlock) bool { return u.Flag == flag })
		if i < 0 {
			i, unlocks = len(unlocks), append(unlocks, unlock{Flag: flag})
		}
		unlocks[i].Checks = append(unlocks[i].Checks, result.ID)
	}
	slices.SortStableFunc(unlocks, func(a, b unlock) int { return len(b.Checks) - len(a.Checks) })
	return unlocks
}

// A fact qualifies the results of a target.
type fact struct{ Label, Text string }

// shownRemains is how many leftovers are named outside the JSON report.
const shownRemains = 12

// Facts says how far the results of the section can be trusted, and what the run left behind.
func (s section) Facts() []fact {
	facts := []fact{{"witness", s.Witness}, {"executions", fmt.Sprint(s.Executions)}}
	if s.CleanedUp > 0 {
		facts = append(facts, fact{"cleaned up", fmt.Sprint(s.CleanedUp)})
	}
	remains := strings.Join(s.Remaining[:min(len(s.Remaining), shownRemains)], ", ")
	if more := len(s.Remaining) - shownRemains; more > 0 {
		remains += fmt.Sprintf(", and %d more (--json lists all)", more)
	}
	facts = append(facts, fact{"remaining", remains}, fact{"untested", strings.Join(s.Untested, ", ")})
	if len(s.UntestedFields) > 0 {
		facts = append(facts, fact{"untested", "the fields " + s.untestedFields()})
	}
	for _, note := range s.Notes {
		facts = append(facts, fact{"note", note})
	}
	return slices.DeleteFunc(facts, func(f fact) bool { return f.Text == "" })
}

func (s section) untestedFields() string {
	return strings.Join(s.UntestedFields, ", ") + " (give other values with --other-data)"
}

// Stalled reports whether checks ran, and none of them could decide.
func (s section) Stalled() bool {
	t := tallyOf(s.Results)
	return t[inconclusive] > 0 && t[inconclusive]+t[skipped] == len(s.Results)
}

// Leads reports whether a result heads one of the section's problems.
func (s section) Leads(result suite.Result) bool {
	return slices.ContainsFunc(s.Problems, func(p problem) bool { return p.ID == result.ID })
}

// Address is the target's method and URL.
func (s section) Address() string { return s.Method + " " + s.URL }

// Effort says what the run took.
func (o outline) Effort() string {
	return fmt.Sprintf("%s, %s, %s, seed %d", english.Plural(o.Executions, "execution", ""),
		english.Plural(o.Requests, "request", ""), span(o.DurationMS), o.Seed)
}

// Stale lists the entries of the baseline that can go.
func (o outline) Stale() []string {
	name := func(known suite.Known) string {
		if known.Operation == "" {
			return known.ID
		}
		return known.ID + " on " + known.Operation
	}
	var lines []string
	for _, known := range o.NowPassing {
		lines = append(lines, name(known)+" now passes; remove it from the baseline, so that it gates again")
	}
	for _, known := range o.Unmatched {
		lines = append(lines, name(known)+" is in the baseline, but matches no check of this run")
	}
	return lines
}

// span words a number of milliseconds in about three digits.
func span(ms float64) string {
	switch {
	case ms < 10:
		return fmt.Sprintf("%.2g ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	case ms < 100_000:
		return fmt.Sprintf("%.1f s", ms/1000)
	}
	return (time.Duration(ms) * time.Millisecond).Round(time.Second).String()
}

// gist says in one line what a check saw.
func gist(result suite.Result) string {
	text := result.Message
	if len(result.Findings) > 0 {
		first := result.Findings[0]
		if text = first.Got; first.Subject != "" {
			text = first.Subject + ": " + text
		}
	}
	if more := len(result.Findings) - 1; more > 0 {
		text += fmt.Sprintf(" (and %d more)", more)
	}
	return strings.Join(strings.Fields(text), " ")
}
