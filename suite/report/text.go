package report

import (
	"fmt"
	"strings"
)

// shownEvents is enough for a broken call, its repeats and the retries after it.
const shownEvents = 20

// String returns the result as a block of text: what was expected, what came, why, and how to see it again.
func (r Result) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s   %s", strings.ToUpper(string(r.Status)), r.ID, r.Requirement)
	row := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&text, "\n  %-9s %s", name, value)
		}
	}
	for _, finding := range r.Findings {
		row("for", finding.Subject)
		row("expected", finding.Expected)
		row("got", finding.Got)
	}
	label, events := "timeline", r.Timeline()
	for _, event := range events[:min(len(events), shownEvents)] {
		row(label, event.String())
		label = ""
	}
	if more := len(events) - shownEvents; more > 0 {
		row("", fmt.Sprintf("and %d more, which --html shows", more))
	}
	row("note", r.Message)
	if r.Gates && r.Status == Warn {
		row("gates", "only because of --strict")
	}
	row("follows", r.CausedBy)
	row("known", r.Known)
	row("usually", r.Usually)
	row("again", r.Again)
	return text.String()
}

// String sums the target up in a line.
func (r TargetReport) String() string {
	parts := []string{fmt.Sprintf("%s: %d executions", r.Name, r.Executions)}
	if r.Witness != "" {
		parts = append(parts, "told apart by "+r.Witness)
	}
	if len(r.Untested) > 0 {
		parts = append(parts, "untested: "+strings.Join(r.Untested, ", "))
	}
	if len(r.UntestedMain) > 0 {
		parts = append(parts, "untested main checks: "+strings.Join(r.UntestedMain, ", "))
	}
	if len(r.UntestedFields) > 0 {
		parts = append(parts, "untested fields: "+strings.Join(r.UntestedFields, ", "))
	}
	return strings.Join(append(parts, r.Notes...), "; ")
}
