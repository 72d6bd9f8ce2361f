package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/idemspec/idemspec/suite"
	"github.com/idemspec/idemspec/tools/corpus/model"
)

// listedOperations is how many are named for one cause.
const listedOperations = 5

// A row is what became of one document.
type row struct {
	name string
	// err says why the document could not be served.
	err         error
	firstAnswer time.Duration
	operations  int
	warnings    int
	outcomes    []outcome
	resources   []resourceOutcome
	// fromAll is what became of the keyed operations in one run of --all, with no value given.
	fromAll []outcome
}

// An outcome is what became of one keyed operation.
type outcome struct {
	operation            string
	sampled, wasAnswered bool
	verdict              suite.Verdict
	// cause says what went wrong first, if anything did.
	cause string
}

func (r row) count(holds func(outcome) bool) (n int) {
	for _, each := range r.outcomes {
		if holds(each) {
			n++
		}
	}
	return n
}

func (r row) with(verdict suite.Verdict) int {
	return r.count(func(o outcome) bool { return o.verdict == verdict })
}

func (r row) fromAllWith(verdict suite.Verdict) int { return row{outcomes: r.fromAll}.with(verdict) }

// modelled counts the collections that the model fits, and those of them that agree with it.
func (r row) modelled() (fitting, agreeing int) {
	for _, each := range r.resources {
		if !errors.Is(each.err, model.ErrUnfit) {
			fitting++
		}
		if each.err == nil {
			agreeing++
		}
	}
	return fitting, agreeing
}

func (r row) isBroken() bool {
	fitting, agreeing := r.modelled()
	return r.err != nil || r.with(suite.Failed)+r.fromAllWith(suite.Failed) > 0 || agreeing < fitting
}

func printTable(out io.Writer, rows []row) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "document\tfirst answer\twarnings\toperations\tkeyed\t"+
		"valid sample\tvalid answer\tpass\tundecided\tfail\tcollections\tmodelled\tagree\t--all: pass\tfail")
	total := row{name: "all"}
	for _, r := range rows {
		total.firstAnswer = max(total.firstAnswer, r.firstAnswer)
		total.operations, total.warnings = total.operations+r.operations, total.warnings+r.warnings
		total.outcomes = append(total.outcomes, r.outcomes...)
		total.fromAll = append(total.fromAll, r.fromAll...)
		total.resources = append(total.resources, r.resources...)
	}
	for _, r := range append(slices.Clip(rows), total) {
		started := r.firstAnswer.Round(time.Millisecond).String()
		if r.err != nil {
			started = "none"
		}
		fitting, agreeing := r.modelled()
		fmt.Fprintf(table, "%s\t%s"+strings.Repeat("\t%d", 13)+"\n", r.name, started, r.warnings, r.operations,
			len(r.outcomes),
			r.count(func(o outcome) bool { return o.sampled }), r.count(func(o outcome) bool { return o.wasAnswered }),
			r.with(suite.Passed), r.with(suite.Undecided), r.with(suite.Failed), len(r.resources), fitting, agreeing,
			r.fromAllWith(suite.Passed), r.fromAllWith(suite.Failed))
	}
	table.Flush()
	if keyed := len(total.outcomes); keyed > 0 {
		answered := total.count(func(o outcome) bool { return o.wasAnswered })
		fmt.Fprintf(out, "\n%.1f%% of keyed operations got a valid sample and a valid answer.\n",
			100*float64(answered)/float64(keyed))
		fmt.Fprintf(out, "%d of %d got a verdict from --all, with no value given.\n",
			total.fromAllWith(suite.Passed)+total.fromAllWith(suite.Failed), keyed)
	}
	for _, r := range rows {
		printCauses(out, r)
	}
}

func printCauses(out io.Writer, r row) {
	if r.err != nil {
		fmt.Fprintf(out, "\n%s: %v\n", r.name, r.err)
	}
	for _, each := range r.resources {
		if each.err != nil {
			fmt.Fprintf(out, "\n%s: %s: %s\n", r.name, each.route, strings.ReplaceAll(each.err.Error(), "\n", "\n  "))
		}
	}
	printByCause(out, r.name, r.outcomes)
	printByCause(out, r.name+", --all", r.fromAll)
}

func printByCause(out io.Writer, heading string, outcomes []outcome) {
	byCause := map[string][]string{}
	for _, each := range outcomes {
		if each.cause != "" {
			byCause[each.cause] = append(byCause[each.cause], each.operation)
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		operations := byCause[cause]
		named := strings.Join(operations[:min(len(operations), listedOperations)], ", ")
		if more := len(operations) - listedOperations; more > 0 {
			named += fmt.Sprintf(" and %d more", more)
		}
		fmt.Fprintf(out, "\n%s: %s\n  %s\n", heading, cause, named)
	}
}
