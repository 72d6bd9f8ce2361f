package report

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/fatih/color"
	"golang.org/x/term"

	"github.com/idemspec/idemspec/suite"
)

// A Terminal writes for a person. It colours only a real terminal, and honours NO_COLOR.
type Terminal struct {
	out    io.Writer
	colour bool
	// width is 0 unless the cursor can be moved.
	width int
}

// NewTerminal returns a terminal that writes to out.
func NewTerminal(out io.Writer) Terminal {
	t := Terminal{out: out}
	if file, isFile := out.(*os.File); isFile && os.Getenv("TERM") != "dumb" {
		t.width, _, _ = term.GetSize(int(file.Fd())) // fails on all but a terminal
	}
	t.colour = t.width > 0 && os.Getenv("NO_COLOR") == ""
	return t
}

var (
	colours = map[outcome]color.Attribute{
		failed: color.FgRed, inconclusive: color.FgMagenta, warned: color.FgYellow,
		known: color.FgCyan, passed: color.FgGreen, skipped: color.Faint,
	}
	marks = map[outcome]string{failed: "✗", inconclusive: "?", warned: "!", known: "~", passed: "✓", skipped: "-"}
)

func (t Terminal) paint(text string, attributes ...color.Attribute) string {
	if !t.colour {
		return text
	}
	brush := color.New(attributes...)
	brush.EnableColor()
	return brush.Sprint(text)
}

func (t Terminal) line(format string, args ...any) { fmt.Fprintf(t.out, format+"\n", args...) }

// labelled writes text in a column beside its label, wrapped to the terminal.
func (t Terminal) labelled(label string, column int, text string) {
	label = t.paint(fmt.Sprintf("%-*s", column, label), color.Faint)
	t.line("  %s  %s", label, t.hanging(text, column+4))
}

// hanging wraps a text that starts in a column, so that all its lines do.
func (t Terminal) hanging(text string, column int) string {
	const narrowest = 30
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n") {
		line := ""
		for word := range strings.SplitAfterSeq(paragraph, " ") {
			if t.width > column+narrowest && line != "" && column+len([]rune(line+word)) > t.width {
				lines, line = append(lines, strings.TrimRight(line, " ")), ""
			}
			line += word
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"+strings.Repeat(" ", column))
}

// Report writes what a run found, and ends with its verdict.
func (t Terminal) Report(report *suite.Report, verbose bool) {
	o := outlineOf(report)
	for _, s := range o.Sections {
		t.heading(s.Name, s.Method, s.URL, s.Profile)
		if len(s.Areas) > 0 && (verbose || !s.Stalled()) {
			t.areas(s.Areas, verbose)
			t.line("")
		}
		for _, f := range s.Facts() {
			t.labelled(f.Label, len("executions"), f.Text)
		}
		t.unlocks(s.Unlocks)
		for _, p := range s.Problems {
			t.problem(p, verbose)
		}
	}
	t.line("")
	for _, stale := range o.Stale() {
		t.line("%s %s\n", t.paint("baseline:", colours[known]), stale)
	}
	verdict := t.paint(strings.ToUpper(string(o.Verdict)), colours[o.Outcome()], color.Bold)
	t.line("%s  %s  %s", verdict, o.Tally, t.paint("("+o.Effort()+")", color.Faint))
	for _, reason := range o.Reasons {
		t.line("  %s", t.hanging(reason, 2))
	}
	for _, s := range o.Sections {
		switch {
		case o.Verdict != suite.Passed:
		case len(s.Results) == 0:
			t.line("  not checked at all: %s", s.Name)
		case len(s.Untested) > 0:
			t.line("  not tested on %s: %s", s.Name, strings.Join(s.Untested, ", "))
		}
		if len(s.UntestedFields) > 0 {
			t.line("  %s", t.hanging("fields not tested on "+s.Name+": "+s.untestedFields(), 4))
		}
		if len(s.Remaining) > 0 {
			t.line("  not cleaned up on %s: %s", s.Name, english.Plural(len(s.Remaining), "thing", ""))
		}
	}
}

func (t Terminal) heading(name, method, url, profile string) {
	details := url + ", profile " + profile
	if !strings.HasPrefix(name, method+" ") {
		details = method + " " + details
	}
	t.line("\n%s  %s", t.paint(name, color.Bold), t.paint(details, color.Faint))
}

func (t Terminal) areas(areas []area, verbose bool) {
	for _, a := range areas {
		t.line("  %s %-14s %s", t.mark(a.Tally.Worst()), a.Name, a.Tally)
		if !verbose {
			continue
		}
		for _, result := range a.Results {
			t.line("    %s %s", t.mark(outcomeOf(result)), strings.TrimSpace(fmt.Sprintf("%-34s %s", result.ID, gist(result))))
		}
	}
}

func (t Terminal) mark(o outcome) string { return t.paint(marks[o], colours[o]) }

func (t Terminal) unlocks(unlocks []unlock) {
	if len(unlocks) > 0 {
		t.line("\n  Skipped for want of a flag:")
	}
	for _, u := range unlocks {
		t.labelled("  "+u.Flag, len("  --oversized-data"), strings.Join(u.Checks, ", "))
	}
}

// blockColumn is where the values in the block of a result start.
const blockColumn = len("  expected  ")

func (t Terminal) problem(p problem, verbose bool) {
	title, details, _ := strings.Cut(strings.TrimRight(p.String(), "\n"), "\n")
	status, title, _ := strings.Cut(title, " ")
	t.line("\n%s %s", t.paint(status, colours[outcomeOf(p.Result)], color.Bold), t.paint(t.hanging(title, len(status)+1), color.Bold))
	for detail := range strings.Lines(details) {
		label, text := detail[:min(blockColumn, len(detail))], strings.TrimRight(detail[min(blockColumn, len(detail)):], "\n")
		if text != p.Again { // a command stays on one line, to be copied
			text = t.hanging(text, blockColumn)
		}
		t.line("%s%s", t.paint(label, color.Faint), text)
	}
	label := "and so"
	for _, result := range p.Broken() {
		t.labelled(label, blockColumn-4, result.ID+": "+gist(result))
		label = ""
	}
	if n := p.Blocked(); n > 0 {
		t.labelled(label, blockColumn-4, english.Plural(n, "more check", "")+" could not decide")
	}
	if verbose {
		t.exchanges(p.Exchanges)
	}
}

func (t Terminal) exchanges(exchanges []suite.Exchange) {
	for _, e := range exchanges {
		t.line("  %s", t.paint(fmt.Sprintf("#%d, sent at %s, took %s", e.Number, span(e.SentMS), span(e.DoneMS-e.SentMS)), color.Faint))
		for line := range strings.SplitSeq(requestText(e), "\n") {
			t.line("    > %s", line)
		}
		for line := range strings.SplitSeq(responseText(e), "\n") {
			t.line("    < %s", line)
		}
	}
}

// Plan writes what a run would do.
func (t Terminal) Plan(plan *suite.Plan) {
	const column = len("executions")
	for _, target := range plan.Targets {
		t.heading(target.Name, target.Method, target.URL, target.Profile)
		t.labelled("checks", column, fmt.Sprint(len(target.Checks)))
		t.labelled("executions", column, fmt.Sprintf("at most %d, if it honours its keys", target.Executions))
		t.changes("changes", target.Changes, false)
		t.changes("used keys", target.Changes, true)
		t.list("probes", target.Probes)
		t.list("also", target.Actions)
	}
	t.line("\n%s", t.hanging("Each execution creates something and may be billed. A correct target may execute the "+
		"changes, and a faulty one also those that are sent only under used keys.", 0))
	const caps = "The run stops at %s that it sees (--max-executions). At worst, the target executes each of %s " +
		"and hides it (--max-requests). --keep protects a field, and --seed %d repeats this plan."
	t.line("%s", t.hanging(fmt.Sprintf(caps, english.Plural(plan.MaxExecutions, "execution", ""),
		english.Plural(plan.MaxRequests, "request", ""), plan.Seed), 0))
}

func (t Terminal) changes(label string, changes []suite.Change, usedKeyOnly bool) {
	var lines []string
	for _, change := range changes {
		if change.UsedKeyOnly == usedKeyOnly {
			lines = append(lines, fmt.Sprintf("%s: %s → %s", change.Field, change.From, change.To))
		}
	}
	t.list(label, lines)
}

func (t Terminal) list(label string, lines []string) {
	for _, line := range lines {
		t.labelled(label, len("executions"), line)
		label = ""
	}
}
