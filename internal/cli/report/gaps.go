package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/cli/config"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite"
)

// profileFlag is among the needs of a check that asks for more than the contract states.
const profileFlag = "--profile"

// shownGaps is how many gaps are shown before the rest are asked for.
const shownGaps = 7

// A gap is checks that were not tested, for want of the same things.
type gap struct {
	// Needs would together let the checks run. It is empty if no flag would.
	Needs   []string
	Checks  []string
	reasons []string
	// facts are those that the contract would have to state.
	facts []string
	// weight orders gaps by how much a pass is worth without them.
	weight int
}

// gapsOf returns the gaps of a run, those that matter most first.
func gapsOf(sections []*section) (gaps []gap) {
	places := map[string]int{}
	// No flag helps before a target answers.
	for _, s := range where(sections, func(s *section) bool { return !s.Stalled() }) {
		for _, result := range s.Results {
			if result.Status != suite.Skip || result.Inapplicable {
				continue
			}
			key := cmp.Or(strings.Join(result.Needs, " "), result.CausedBy, result.Message)
			if _, isKnown := places[key]; !isKnown {
				places[key], gaps = len(gaps), append(gaps, gap{Needs: result.Needs})
			}
			gaps[places[key]].add(result, slices.Contains(s.UntestedMain, result.ID))
		}
	}
	slices.SortStableFunc(gaps, func(a, b gap) int { return b.weight - a.weight })
	return gaps
}

// FirstGaps returns the gaps that matter most, and MoreGaps the others.
func (o outline) FirstGaps() []gap { return o.Gaps[:min(len(o.Gaps), shownGaps)] }

func (o outline) MoreGaps() []gap { return o.Gaps[len(o.FirstGaps()):] }

func (g *gap) add(result suite.Result, isMain bool) {
	g.Checks = including(g.Checks, result.ID)
	for part := range strings.SplitSeq(result.Message, "; ") {
		fact, isFact := strings.CutPrefix(part, "not in this contract (")
		switch {
		case isFact:
			g.facts = including(g.facts, strings.TrimSuffix(fact, ")"))
		case !slices.Contains(g.Needs, strings.TrimPrefix(part, "needs ")):
			g.reasons = including(g.reasons, part)
		}
	}
	const mainWeight = 5
	switch {
	case g.IsUnpromised():
	case isMain:
		g.weight += mainWeight
	case result.Level == spec.Required:
		g.weight += 2
	default:
		g.weight++
	}
}

// IsUnpromised reports whether the checks ask for more than the contract states.
func (g gap) IsUnpromised() bool { return slices.Contains(g.Needs, profileFlag) }

// Label names all that the checks need.
func (g gap) Label() string { return cmp.Or(strings.Join(g.Needs, ", and "), "could not run") }

// Why says what the flags alone do not.
func (g gap) Why() string {
	const shown = 3
	reasons := slices.Clone(g.reasons[:min(len(g.reasons), shown)])
	if len(g.facts) > 0 {
		reasons = slices.Insert(reasons, 0, "the contract must state "+strings.Join(g.facts, ", "))
	}
	return strings.Join(reasons, "; ")
}

func (g gap) flagNames() []string {
	words := strings.Fields(strings.Join(g.Needs, " "))
	return where(words, func(word string) bool { return strings.HasPrefix(word, "--") })
}

// Flags explains the gap's flags, in the words of their help.
func (g gap) Flags() (flags []fact) {
	fields := config.Fields()
	for _, word := range g.flagNames() {
		if i := slices.IndexFunc(fields, func(f config.Field) bool { return "--"+f.Flag == word }); i >= 0 {
			help, _, _ := strings.Cut(fields[i].Help, "; ")
			help, _, _ = strings.Cut(help, " (default")
			flags = append(flags, fact{word + " " + fields[i].Arg, help})
		}
	}
	return flags
}
