package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/fatih/color"

	"github.com/idemspec/idemspec/suite"
)

const planColumn = len("executions")

// Plan writes what a run would do. Of many operations it names the changed fields, and unless it is verbose, not
// their values.
func (t Terminal) Plan(plan *suite.Plan, verbose bool) {
	if len(plan.Targets) > fewOperations && !verbose {
		t.shortPlan(plan.Targets)
	} else {
		for _, target := range plan.Targets {
			t.heading(target.Name, target.Method, target.URL, target.Profile)
			t.labelled("checks", planColumn, fmt.Sprint(len(target.Checks)))
			t.labelled("executions", planColumn, fmt.Sprintf("at most %d, if it honours its keys", target.Executions))
			t.list("changes", planColumn, changeLines(target.Changes, false))
			t.list("used keys", planColumn, changeLines(target.Changes, true))
			t.list("probes", planColumn, target.Probes)
			t.list("also", planColumn, target.Actions)
		}
	}
	t.line("\n%s", t.hanging("Each execution creates something and may be billed. A correct target may execute the "+
		"changes, and a faulty one also those that are sent only under used keys.", 0))
	const caps = "The run stops at %s that it sees (--max-executions). At worst, the target executes each of %s " +
		"and hides it (--max-requests). --keep protects a field, and --seed %d repeats this plan."
	t.line("%s", t.hanging(fmt.Sprintf(caps, english.Plural(plan.MaxExecutions, "execution", ""),
		english.Plural(plan.MaxRequests, "request", ""), plan.Seed), 0))
}

// shortPlan says once what holds for all the operations.
func (t Terminal) shortPlan(targets []suite.TargetPlan) {
	isCommon := func(action string) bool {
		return !slices.ContainsFunc(targets, func(p suite.TargetPlan) bool { return !slices.Contains(p.Actions, action) })
	}
	common := where(targets[0].Actions, isCommon)
	var probes []string
	executions := 0
	for _, target := range targets {
		t.heading(target.Name, target.Method, target.URL, target.Profile)
		t.labelled("executions", planColumn, fmt.Sprint("at most ", target.Executions))
		t.list("changes", planColumn, changedFields(target.Changes, false))
		t.list("used keys", planColumn, changedFields(target.Changes, true))
		own := where(target.Actions, func(action string) bool { return !slices.Contains(common, action) })
		t.list("also", planColumn, own)
		for _, probe := range target.Probes {
			probes = including(probes, probe)
		}
		executions += target.Executions
	}
	t.line("\n%s", t.paint(fmt.Sprintf("All %d operations", len(targets)), color.Bold))
	t.labelled("executions", planColumn, fmt.Sprintf("at most %d, if they honour their keys", executions))
	t.labelled("changes", planColumn, "--verbose lists each value")
	t.list("probes", planColumn, probes)
	t.list("also", planColumn, common)
}

// changeLines has a line for each value that is replaced, with all that take its place.
func changeLines(changes []suite.Change, usedKeyOnly bool) (lines []string) {
	lineOf := map[string]int{}
	for _, change := range where(changes, func(c suite.Change) bool { return c.UsedKeyOnly == usedKeyOnly }) {
		start := fmt.Sprintf("%s: %s → ", change.Field, change.From)
		if i, isKnown := lineOf[start]; isKnown {
			lines[i] += " | " + change.To
		} else {
			lineOf[start], lines = len(lines), append(lines, start+change.To)
		}
	}
	return lines
}

// changedFields returns one line, or none.
func changedFields(changes []suite.Change, usedKeyOnly bool) []string {
	var fields []string
	for _, change := range where(changes, func(c suite.Change) bool { return c.UsedKeyOnly == usedKeyOnly }) {
		fields = including(fields, change.Field)
	}
	if len(fields) == 0 {
		return nil
	}
	return []string{strings.Join(fields, ", ")}
}
