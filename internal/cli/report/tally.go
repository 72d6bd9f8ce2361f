package report

import (
	"fmt"
	"strings"

	"github.com/idemspec/idemspec/suite"
)

// An outcome is a status, with the failures that a baseline accepts set apart.
type outcome string

const (
	failed       = outcome(suite.Fail)
	inconclusive = outcome(suite.Inconclusive)
	warned       = outcome(suite.Warn)
	known        = outcome("known")
	passed       = outcome(suite.Pass)
	skipped      = outcome(suite.Skip)
)

// outcomes run from the gravest to the lightest.
var outcomes = []outcome{failed, inconclusive, warned, known, passed, skipped}

var pastTense = map[outcome]string{
	failed: "failed", inconclusive: "inconclusive", warned: "warned", known: "known", passed: "passed", skipped: "skipped",
}

func outcomeOf(result suite.Result) outcome {
	if result.Known != "" && !result.Gates {
		return known
	}
	return outcome(result.Status)
}

// A tally counts results.
type tally map[outcome]int

func tallyOf(results []suite.Result) tally {
	t := tally{}
	for _, result := range results {
		t[outcomeOf(result)]++
	}
	return t
}

type count struct {
	Outcome outcome
	N       int
}

// Counts returns the outcomes that occur, the gravest first.
func (t tally) Counts() []count {
	var counts []count
	for _, o := range outcomes {
		if t[o] > 0 {
			counts = append(counts, count{o, t[o]})
		}
	}
	return counts
}

// Worst returns the gravest outcome that occurs.
func (t tally) Worst() outcome {
	if counts := t.Counts(); len(counts) > 0 {
		return counts[0].Outcome
	}
	return skipped
}

// Word names the outcome as in "3 passed".
func (c count) Word() string { return pastTense[c.Outcome] }

func (t tally) String() string {
	var parts []string
	for _, c := range t.Counts() {
		parts = append(parts, fmt.Sprint(c.N, " ", c.Word()))
	}
	return strings.Join(parts, ", ")
}

// Outcome gives the verdict the colour of a result.
func (o outline) Outcome() outcome {
	switch o.Verdict {
	case suite.Passed:
		return passed
	case suite.Failed:
		return failed
	default:
		return inconclusive
	}
}
