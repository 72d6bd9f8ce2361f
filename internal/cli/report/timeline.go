package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/idemspec/idemspec/suite"
)

// A timeline is the picture of one race. Its positions are percentages of the race's length.
type timeline struct {
	Caption string
	// Split is set if one key led to several executions.
	Split bool
	Lanes []lane
	Ticks []tick
}

// A lane is one request of a race.
type lane struct {
	suite.Exchange
	Left, Width float64
	// Kind is "first" for an answer from the first execution of its key, "extra" for one from another
	// execution, "error" for a 5xx, and "none" for the rest.
	Kind string
}

type tick struct {
	Left  float64
	Label string
}

// timelinesOf returns the races among some exchanges, those that went wrong first.
func timelinesOf(exchanges []suite.Exchange) []timeline {
	races := map[int][]suite.Exchange{}
	for _, e := range exchanges {
		if e.Race != 0 {
			races[e.Race] = append(races[e.Race], e)
		}
	}
	var split, whole []timeline
	for _, race := range slices.Sorted(maps.Keys(races)) {
		if t := timelineOf(races[race]); t.Split {
			split = append(split, t)
		} else {
			whole = append(whole, t)
		}
	}
	return append(split, whole...)
}

func timelineOf(race []suite.Exchange) timeline {
	const shortest = 0.1 // ms
	slices.SortStableFunc(race, func(a, b suite.Exchange) int { return cmp.Compare(a.SentMS, b.SentMS) })
	start, length := race[0].SentMS, shortest
	for _, e := range race {
		length = max(length, e.DoneMS-start, e.SentMS-start)
	}
	percent := func(ms float64) float64 { return math.Round(max(ms, 0)/length*10_000) / 100 }

	var t timeline
	firstOfKey, executions := map[string]string{}, map[string]bool{}
	for _, e := range race {
		kind := "none"
		switch {
		case e.Identity != "":
			executions[e.Identity], firstOfKey[e.Key] = true, cmp.Or(firstOfKey[e.Key], e.Identity)
			kind = "first"
			if e.Identity != firstOfKey[e.Key] {
				kind, t.Split = "extra", true
			}
		case e.Status >= 500:
			kind = "error"
		}
		t.Lanes = append(t.Lanes, lane{e, percent(e.SentMS - start), percent(e.DoneMS - e.SentMS), kind})
	}
	for i, step := 0.0, roundStep(length); i*step < length*0.85; i++ { // a later label would not fit
		t.Ticks = append(t.Ticks, tick{percent(i * step), span(i * step)})
	}
	t.Caption = fmt.Sprintf("%s with %s, sent within %s: %s seen", english.Plural(len(race), "request", ""),
		english.Plural(keysIn(race), "key", ""), span(race[len(race)-1].SentMS-start),
		english.Plural(len(executions), "execution", ""))
	return t
}

func keysIn(race []suite.Exchange) int {
	keys := map[string]bool{}
	for _, e := range race {
		keys[e.Key] = true
	}
	return len(keys)
}

// roundStep returns 1, 2 or 5 times a power of ten that divides length into at most five parts.
func roundStep(length float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(length/5)))
	for _, factor := range []float64{1, 2, 5} {
		if length <= 5*factor*power {
			return factor * power
		}
	}
	return 10 * power
}
