// Package report shows a run to people and to CI systems. Every format is drawn from one outline.
package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// fewOperations is how many operations are shown one by one. More are summed up.
const fewOperations = 3

// An outline is a report, arranged for reading.
type outline struct {
	*suite.Report
	Tally    tally
	Sections []*section
	// Many is set if there are too many operations to show each in full.
	Many bool
	// Gating are the faults that keep the run from passing, and Tolerated the warnings and the known ones.
	Gating, Tolerated []fault
	Gaps              []gap
}

func outlineOf(report *suite.Report) outline {
	o := outline{Report: report, Tally: tallyOf(report.Results), Many: len(report.Targets) > fewOperations}
	results := map[string][]suite.Result{}
	for _, result := range report.Results {
		results[result.Operation] = append(results[result.Operation], result)
	}
	for i, target := range report.Targets {
		o.Sections = append(o.Sections, sectionOf(i+1, target, results[target.Name]))
	}
	faults := faultsOf(o.Sections, o.Many)
	o.Gating = where(faults, func(f fault) bool { return f.Gates })
	o.Tolerated = faults[len(o.Gating):]
	o.Gaps = gapsOf(o.Sections)
	return o
}

// Operations counts the operations by their outcomes.
func (o outline) Operations() tally {
	t := tally{}
	for _, s := range o.Sections {
		t[s.Outcome()]++
	}
	return t
}

// Troubled returns the operations that keep the run from passing, or were not checked, the gravest first.
func (o outline) Troubled() []*section { return o.sectionsThat(failed, inconclusive, unchecked) }

// Untroubled returns the other operations.
func (o outline) Untroubled() []*section {
	return o.sectionsThat(warned, known, passed, untested, unpromised, inapplicable)
}

func (o outline) sectionsThat(outcomes ...outcome) (sections []*section) {
	for _, wanted := range outcomes {
		sections = append(sections, where(o.Sections, func(s *section) bool { return s.Outcome() == wanted })...)
	}
	return sections
}

// AreaNames lists the areas in which any operation has a result.
func (o outline) AreaNames() []string {
	return where(spec.Areas(), func(name string) bool {
		return slices.ContainsFunc(o.Results, func(r suite.Result) bool { return r.Area == name })
	})
}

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
		text = first.Got
		if first.Subject != "" {
			text = first.Subject + ": " + text
		}
	}
	if more := len(result.Findings) - 1; more > 0 {
		text += fmt.Sprintf(" (and %d more)", more)
	}
	return strings.Join(strings.Fields(text), " ")
}

func where[T any](all []T, wanted func(T) bool) (found []T) {
	for _, item := range all {
		if wanted(item) {
			found = append(found, item)
		}
	}
	return found
}

// including returns the list with the item at its end, unless it has it already.
func including(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// some names the first few items, and counts the rest.
func some(few int, items []string) string {
	if len(items) <= few+1 {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:few], ", "), len(items)-few)
}
