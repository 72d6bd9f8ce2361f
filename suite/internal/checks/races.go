package checks

import (
	"slices"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

// The experiments in this file release duplicates, for the checks of concurrency to judge.

const (
	// catchableWork is the shortest execution that a duplicate can be timed to meet.
	catchableWork = 20 * time.Millisecond
	// plainWork is so long that a duplicate sent into its first half surely meets it, also on a busy machine.
	plainWork = 100 * time.Millisecond
	// wantedGap is the gap between lookup and claim that the bursts are made wide enough to catch.
	wantedGap = time.Millisecond
	// spareRounds replace those in which fewer than two requests were admitted.
	spareRounds = 3
	// repeatedRounds is how many are run to confirm a counter's excess, where every request may execute.
	repeatedRounds = 2

	noRace = "no race had two admitted requests; a rate limit must allow bursts of two"
)

type races = trial.Experiment[[]history.Race]

// raceExperiment makes an experiment of a number of rounds, each with the calls that lineUp returns.
func raceExperiment(plan Plan, lineUp func(t *T, before []history.Race) []history.Call) *races {
	plan.Sends = sends(spec.SimultaneousDuplicates)
	run := func(t *T, wanted int) []history.Race {
		t.RequireWitness()
		return raceRounds(t, wanted, func(before []history.Race) []history.Call { return lineUp(t, before) })
	}
	return &races{
		Plan: plan, Counted: true,
		Run:    func(t *T) []history.Race { return run(t, plan.Executions(t.Target)) },
		Repeat: func(t *T) { run(t, min(plan.Executions(t.Target), repeatedRounds)) },
	}
}

// raceRounds runs races, each with a new key, until enough were real or one has shown a fault. A round without
// calls ends them.
func raceRounds(t *T, wanted int, lineUp func(before []history.Race) []history.Call) (all []history.Race) {
	for try := 0; len(all) < wanted && try < wanted+spareRounds; try++ {
		calls := lineUp(all)
		if len(calls) == 0 {
			break
		}
		race := t.Race(releaseOf(len(all)), calls...)
		overlapped := history.Overlapped(race.Racers)
		if executedTwice(race) || overlapped && !race.Settled.Succeeded() {
			return append(all, race)
		}
		if overlapped {
			all = append(all, race)
		}
	}
	if len(all) == 0 {
		t.TryLater(noRace)
	}
	return all
}

func releaseOf(round int) client.Release { return round%2 == 0 }

var burstRounds = fullOrQuick(5, 3)

// bursts releases duplicates together. A network spreads their arrivals, so the more it jitters, the more are sent.
// The first round stays narrow: it stops a target with a wide gap before many of them execute. So do the rounds
// after many server errors, each of which may be an execution.
var bursts = raceExperiment(Plan{Executions: burstRounds}, func(t *T, before []history.Race) []history.Call {
	hasManyErrors := func(race history.Race) bool {
		return 4*history.HowMany(race.Racers, (*Exchange).BrokeDown) > len(race.Racers)
	}
	width := client.UsualWidth
	if len(before) > 0 && len(t.Witness()) > 0 && !slices.ContainsFunc(before, hasManyErrors) {
		wanted := client.RacersFor99 * float64(t.Timing().Jitter) / float64(wantedGap)
		width = min(max(int(wanted)/(burstRounds(t.Target)-1), width), client.MaxWidth)
	}
	return t.Copies(t.NewCall(t.Sample), width)
})

// narrowestGap estimates the gap between lookup and claim that some races catch 99 times in 100.
func narrowestGap(t *T, all []history.Race) time.Duration {
	arrivals, racers := t.Timing().Jitter, 0
	for _, race := range all {
		bySending := func(a, b *Exchange) int { return a.Sent.Compare(b.Sent) }
		arrivals = max(arrivals, slices.MaxFunc(race.Racers, bySending).Sent.Sub(slices.MinFunc(race.Racers, bySending).Sent))
		racers += history.HowMany(race.Racers, (*Exchange).Admitted)
	}
	return time.Duration(float64(arrivals) * min(client.RacersFor99/float64(racers), 1))
}

// spreadMoments are the parts of the work after which duplicates follow, in an order that covers it coarsely
// first, for races that cannot be wide.
var spreadMoments = []float64{0.35, 0.9, 0.1, 0.65, 0.98, 0.5, 0.8}

// spread sends duplicates all through one execution.
var spread = raceExperiment(Plan{Executions: fullOrQuick(3, 1), Timed: true}, spreadDuplicates)

func spreadDuplicates(t *T, before []history.Race) []history.Call {
	calls, round := t.Copies(t.NewCall(lengthy(t)), client.UsualWidth), len(before)
	if t.Timing().Work < catchableWork {
		skipTooFast(t)
	}
	duplicates := calls[1:]
	if (round+1)*len(duplicates) > len(spreadMoments) {
		return nil
	}
	for i := range duplicates {
		duplicates[i].Delay = time.Duration(spreadMoments[round*len(duplicates)+i] * float64(t.Timing().Work))
	}
	return calls
}

// onFirstByte sends a duplicate the moment that the answer begins.
var onFirstByte = raceExperiment(Plan{Executions: fullOrQuick(3, 1)}, func(t *T, _ []history.Race) []history.Call {
	first := t.NewCall(t.Sample)
	duplicate := first
	duplicate.OnAnswer, duplicate.Delay = true, 2*t.Timing().Whole+client.LongPause
	return []history.Call{first, duplicate}
})
