package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/idemspec/idemspec/internal/cli/report"
)

func (f auditFinding) String() string {
	word := "WARN"
	if f.Gates {
		word = "FAIL"
	} else if f.Ignored {
		word = "IGNORED"
	}
	text := fmt.Sprintf("%s %s   %s\n  in    %s, %s\n", word, f.Fault, f.Summary,
		f.Operation, english.Plural(f.Count, "time", ""))
	if len(f.Cases) > 0 {
		if namespace := f.Cases[0].Namespace; namespace != "" {
			text += "  test  " + namespace + "\n"
		}
		text += "  seen  " + f.Cases[0].Evidence + "\n"
	}
	return visible(text + "  cure  " + f.Cure + "\n")
}

func (r *auditReport) print(out io.Writer) {
	for _, finding := range r.Findings {
		fmt.Fprint(out, "\n", finding)
	}
	fmt.Fprintf(out, "\nLost answers: %d, retried with the same key: %d\n", r.Lost.Provoked, r.Lost.SameKey)
	fmt.Fprintf(out, "Busy answers: %d, retried with the same key: %d\n", r.Busy.Provoked, r.Busy.SameKey)
	var uncalled []string
	for _, gap := range r.Untested {
		if gap.Reason == neverCalled {
			uncalled = append(uncalled, gap.Operation)
		} else {
			fmt.Fprintf(out, "Not tested: %s %s\n", visible(gap.Operation), gap.Reason)
		}
	}
	if more := len(uncalled) - listedOperations; more > 0 {
		uncalled = append(uncalled[:listedOperations], fmt.Sprintf("and %d more", more))
	}
	if len(uncalled) > 0 {
		fmt.Fprintf(out, "Never called: %s\n", visible(strings.Join(uncalled, ", ")))
	}
	fmt.Fprintf(out, "Verdict: %s. %s\n", r.Verdict, r.Reason)
}

func (r *auditReport) writeJSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

// writeJUnit writes a case for each finding, each gap and each operation whose retries were right.
func (r *auditReport) writeJUnit(out io.Writer) error {
	var cases []report.Case
	for _, f := range r.Findings {
		c := report.Case{Class: f.Operation, Name: f.Fault, Text: f.String()}
		if f.Gates {
			c.Failure = f.Summary
		} else {
			c.Name += " (warning)"
		}
		cases = append(cases, c)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Operations)) {
		failed := slices.ContainsFunc(cases, func(c report.Case) bool { return c.Class == name && c.Failure != "" })
		if !failed && r.Operations[name].SameKey > 0 {
			cases = append(cases, report.Case{Class: name, Name: "retries keep their key"})
		}
	}
	for _, gap := range r.Untested {
		cases = append(cases, report.Case{Class: gap.Operation, Name: "not tested", Skipped: gap.Reason})
	}
	if r.Verdict == "undecided" {
		cases = append(cases, report.Case{Class: "idemspec", Name: "verdict", Error: r.Reason})
	}
	return report.JUnitOf(out, "idemspec audit", cases)
}
