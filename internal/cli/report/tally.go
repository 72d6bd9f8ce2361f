package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/idemspec/idemspec/suite"
)

// An outcome is a status, with known failures and the three kinds of skip set apart.
type outcome string

const (
	failed       = outcome(suite.Fail)
	inconclusive = outcome(suite.Inconclusive)
	warned       = outcome(suite.Warn)
	known        = outcome("known")
	passed       = outcome(suite.Pass)
	untested     = outcome("untested")
	unpromised   = outcome("unpromised")
	inapplicable = outcome("inapplicable")
	// Only an area is partial, and only an operation is unchecked.
	partial   = outcome("partial")
	unchecked = outcome("unchecked")
)

// outcomes run from the gravest to the lightest.
var outcomes = []outcome{
	failed, inconclusive, unchecked, warned, known, passed, partial, untested, unpromised, inapplicable,
}

// A look is how an outcome is shown.
type look struct {
	word, mark, emoji string
	colour            color.Attribute
}

var looks = map[outcome]look{
	failed:       {"failed", "✗", "❌", color.FgRed},
	inconclusive: {"inconclusive", "?", "❔", color.FgMagenta},
	unchecked:    {"not checked", "○", "⚪", color.FgMagenta},
	warned:       {"warned", "!", "⚠️", color.FgYellow},
	known:        {"known", "~", "📌", color.FgCyan},
	passed:       {"passed", "✓", "✅", color.FgGreen},
	partial:      {"tested in part", "◐", "🌓", color.FgBlue},
	untested:     {"not tested", "○", "⚪", color.Faint},
	unpromised:   {"not promised", "-", "➖", color.Faint},
	inapplicable: {"not applicable", "-", "➖", color.Faint},
}

// Word names the outcome as in "3 passed".
func (o outcome) Word() string { return looks[o].word }

// Mark is the outcome in one character.
func (o outcome) Mark() string { return looks[o].mark }

// Emoji is its mark in Markdown.
func (o outcome) Emoji() string { return looks[o].emoji }

func outcomeOf(result suite.Result) outcome {
	switch {
	case result.Known != "" && !result.Gates:
		return known
	case result.Status != suite.Skip:
		return outcome(result.Status)
	case result.Inapplicable:
		return inapplicable
	case slices.Contains(result.Needs, profileFlag):
		return unpromised
	}
	return untested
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
	return untested
}

func (t tally) String() string {
	var parts []string
	for _, c := range t.Counts() {
		parts = append(parts, fmt.Sprint(c.N, " ", c.Outcome.Word()))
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
