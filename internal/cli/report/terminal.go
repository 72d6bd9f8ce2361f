package report

import (
	"fmt"
	"io"
	"os"
	"slices"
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
	faults := slices.Concat(o.Gating, o.Tolerated)
	if o.Many && !verbose {
		t.operations(o)
	} else {
		faults = faultsOf(o.Sections, false)
		for _, s := range o.Sections {
			t.section(s, verbose)
		}
	}
	t.gaps(o, verbose)
	for _, f := range faults {
		t.fault(f, len(o.Sections) > 1, verbose)
	}
	t.line("")
	for _, stale := range o.Stale() {
		t.line("%s %s\n", t.paint("baseline:", looks[known].colour), stale)
	}
	verdict := t.paint(strings.ToUpper(string(o.Verdict)), looks[o.Outcome()].colour, color.Bold)
	t.line("%s  %s", verdict, t.hanging(o.Tally.String(), len(o.Verdict)+2))
	for _, line := range slices.Concat(o.Reasons, o.Caveats()) {
		t.line("  %s", t.hanging(line, 4))
	}
	t.line("  %s", t.paint(o.Effort(), color.Faint))
}

func (t Terminal) section(s *section, verbose bool) {
	t.heading(s.Name, s.Method, s.URL, s.Profile)
	if len(s.Areas) > 0 && (verbose || !s.Stalled()) {
		t.areas(s.Areas, verbose)
		t.line("")
	}
	for _, f := range s.Facts() {
		t.labelled(f.Label, len("executions"), f.Text)
	}
}

// operations sums up many operations, and names those that need attention.
func (t Terminal) operations(o outline) {
	const shown = 20
	t.line("\n%s  %s", t.paint(english.Plural(len(o.Sections), "operation", ""), color.Bold), o.Operations())
	troubled := o.Troubled()
	troubled = troubled[:min(len(troubled), shown)]
	for _, s := range troubled {
		t.line("  %s %s", t.mark(s.Outcome()), t.hanging(s.Name+": "+s.Gist(), 4))
	}
	if len(troubled) < len(o.Sections) {
		t.line("  %s", t.paint("--verbose and --html show every operation.", color.Faint))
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
		t.line("  %s %-14s %s", t.mark(a.Outcome()), a.Name, t.hanging(a.String(), len("  ! normalization  ")))
		if !verbose {
			continue
		}
		for _, result := range a.Results {
			text := fmt.Sprintf("%-34s %s", result.ID, gist(result))
			t.line("    %s %s", t.mark(outcomeOf(result)), strings.TrimSpace(text))
		}
	}
}

func (t Terminal) mark(o outcome) string { return t.paint(o.Mark(), looks[o].colour) }

// gaps says what was not tested, and how to test it. Unless it is verbose, it keeps to what matters most.
func (t Terminal) gaps(o outline, verbose bool) {
	const shownChecks = 2
	if len(o.Gaps) == 0 {
		return
	}
	t.line("\n%s", t.paint("Not tested, and how to test it", color.Bold))
	if verbose {
		for _, g := range o.Gaps {
			t.gap(g.Label(), strings.Join(g.Checks, ", "), g.Why())
		}
		return
	}
	gaps := where(o.Gaps, func(g gap) bool { return !g.IsUnpromised() })
	for _, g := range gaps[:min(len(gaps), shownGaps)] {
		t.gap(g.Label(), some(shownChecks, g.Checks), g.Why())
	}
	if len(gaps) > shownGaps {
		var named, flags []string
		for i, g := range gaps {
			for _, flag := range g.flagNames() {
				if i >= shownGaps && !slices.Contains(named, flag) {
					flags = append(flags, flag)
				}
				named = append(named, flag)
			}
		}
		t.gap("and more", strings.TrimPrefix(strings.Join(flags, ", ")+"; --verbose lists them", "; "), "")
	}
	if len(gaps) < len(o.Gaps) {
		t.gap(profileFlag, "what is not promised, given a contract that states it; --verbose lists the facts", "")
	}
}

func (t Terminal) gap(label, checks, why string) {
	const column = len("--oversized-data")
	if len(label) > column {
		t.line("  %s", label)
		label = ""
	}
	t.line("  %-*s  %s", column, label, t.hanging(checks, column+4))
	if why != "" {
		t.labelled("", column, t.paint(why, color.Faint))
	}
}

// blockColumn is where the values in the block of a result start.
const blockColumn = len("  expected  ")

func (t Terminal) fault(f fault, namesOperation, verbose bool) {
	title, details, _ := strings.Cut(f.String(), "\n")
	status, title, _ := strings.Cut(title, " ")
	if outcomeOf(f.Result) == known {
		status = "KNOWN"
		if !verbose { // it would push new failures off the screen
			details, f.Follows = fmt.Sprintf("%-*s%s", blockColumn, "  reason", f.Known), nil
		}
	}
	title = t.paint(t.hanging(title, len(status)+1), color.Bold)
	t.line("\n%s %s", t.paint(status, looks[outcomeOf(f.Result)].colour, color.Bold), title)
	if namesOperation {
		t.labelled("on", blockColumn-4, f.Operation)
	}
	for detail := range strings.Lines(details) {
		column := min(blockColumn, len(detail))
		label, text := detail[:column], strings.TrimRight(detail[column:], "\n")
		if text != f.Again { // a command stays on one line, to be copied
			text = t.hanging(text, blockColumn)
		}
		t.line("%s%s", t.paint(label, color.Faint), text)
	}
	var follows []string
	for _, result := range f.Broken() {
		follows = append(follows, result.ID+": "+gist(result))
	}
	if n := f.Blocked(); n > 0 {
		follows = append(follows, english.Plural(n, "more check", "")+" could not decide")
	}
	t.list("and so", blockColumn-4, follows)
	if len(f.Elsewhere) > 0 {
		t.labelled("also on", blockColumn-4, f.AlsoOn())
	}
	if verbose {
		t.exchanges(f.Exchanges)
	}
}

func (t Terminal) exchanges(exchanges []suite.Exchange) {
	for _, e := range exchanges {
		title := fmt.Sprintf("#%d, sent at %s, took %s", e.Number, span(e.SentMS), span(e.DoneMS-e.SentMS))
		t.line("  %s", t.paint(title, color.Faint))
		for line := range strings.SplitSeq(requestText(e), "\n") {
			t.line("    > %s", line)
		}
		for line := range strings.SplitSeq(responseText(e), "\n") {
			t.line("    < %s", line)
		}
	}
}

// list writes lines beneath each other, with a label beside the first.
func (t Terminal) list(label string, column int, lines []string) {
	for _, line := range lines {
		t.labelled(label, column, line)
		label = ""
	}
}
