package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// Caveats says what the verdict does not cover. They stand beside it in every format.
func (o outline) Caveats() (lines []string) {
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, label+": "+text)
		}
	}
	ran := map[string]bool{}
	for _, result := range o.Results {
		ran[result.ID] = true
	}
	share := fmt.Sprintf("%d of %d checks", len(ran), len(spec.Requirements()))
	switch {
	case o.Quick:
		add("a quick run", "it looked for the main faults only, with "+share+"; leave out --quick for the rest")
	case len(ran) < len(spec.Requirements()) && o.Verdict == suite.Passed:
		add("a selection", share)
	}
	if n := o.Operations()[unchecked]; n > 0 {
		add("not checked at all", fmt.Sprintf("%d of %s", n, english.Plural(len(o.Sections), "operation", "")))
	}
	checked := where(o.Sections, func(s *section) bool { return len(s.Results) > 0 && !s.Stalled() })
	if o.Verdict == suite.Passed {
		add("not tested", across(checked, func(s *section) []string { return s.Untested }))
		add("tested without their main check", across(checked, partialAreas))
	}
	if o.Verdict == suite.Passed || o.Many {
		lines = append(lines, notesOf(checked)...)
	}
	if o.Many {
		return append(lines, caveatsOfMany(o.Sections)...)
	}
	for _, s := range o.Sections {
		if len(s.UntestedFields) > 0 {
			add("fields not tested on "+s.Name, s.untestedFields())
		}
		if len(s.Remaining) > 0 {
			add("not cleaned up on "+s.Name, english.Plural(len(s.Remaining), "thing", ""))
		}
	}
	return lines
}

// notesOf lists the commonest notes.
func notesOf(sections []*section) []string {
	const shown = 4
	notes := commonest(sections, func(s *section) []string { return s.Notes })
	if more := len(notes) - shown; more > 0 {
		return append(notes[:shown], english.Plural(more, "more note", "")+", each beside its operation")
	}
	return notes
}

// caveatsOfMany sums up the facts of operations that are not shown one by one.
func caveatsOfMany(all []*section) (lines []string) {
	if names := namesOf(where(all, func(s *section) bool { return len(s.UntestedFields) > 0 })); len(names) > 0 {
		lines = append(lines, "some fields not tested on "+some(3, names)+" (give other values with --other-data)")
	}
	if names := namesOf(where(all, func(s *section) bool { return len(s.Remaining) > 0 })); len(names) > 0 {
		lines = append(lines, "not cleaned up on "+some(3, names)+" (--json lists what remains)")
	}
	return lines
}

func partialAreas(s *section) (names []string) {
	for _, a := range where(s.Areas, func(a area) bool { return a.UntestedMain != "" }) {
		names = append(names, a.Name)
	}
	return names
}

func across(sections []*section, items func(*section) []string) string {
	return strings.Join(commonest(sections, items), ", ")
}

// commonest lists the items of all sections once, and says where each is found unless that is everywhere.
func commonest(sections []*section, items func(*section) []string) (list []string) {
	on := map[string][]string{}
	for _, s := range sections {
		for _, item := range items(s) {
			list, on[item] = including(list, item), append(on[item], s.Name)
		}
	}
	slices.SortStableFunc(list, func(a, b string) int { return len(on[b]) - len(on[a]) })
	for i, item := range list {
		switch names := on[item]; len(names) {
		case len(sections):
		case 1:
			list[i] += " (on " + names[0] + ")"
		default:
			list[i] += fmt.Sprintf(" (on %d operations)", len(names))
		}
	}
	return list
}

func namesOf(sections []*section) (names []string) {
	for _, s := range sections {
		names = append(names, s.Name)
	}
	return names
}
