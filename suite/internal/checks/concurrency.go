package checks

import (
	"slices"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

var concurrencyChecks = []*Check{
	concurrencyExecutesOnce, concurrencyWholeExecution, concurrencyFirstByte, concurrencyDistinctKeys,
	concurrencyDifferentRequests,
}

// racingChecks are those whose requests overlap, and so suffer from any fault of the claim.
var racingChecks = []string{"concurrency", "recovery", "expiry.race", "downstream.held-answer"}

var concurrencyExecutesOnce = &Check{
	ID: "concurrency.executes-once", Main: true, Quick: true, Essential: true, ShowsRace: true,
	Plan: Plan{Uses: uses(bursts)},
	Explains: []trial.Explanation{
		{Of: racingChecks, Showing: history.ExecutedAgain, Rank: 1},
		explains(history.WrongDetail|history.GotOldResult, "replay.marker", "concurrency.different-requests"),
	},
	Run: func(t *T) {
		races := bursts.Result(t)
		expectOneExecutionEach(t, races, bursts.Effect(t))
		t.Note("a gap of %s between lookup and claim would show in 99 runs of 100", history.Roughly(narrowestGap(t, races)))
	},
}

var concurrencyWholeExecution = &Check{
	ID: "concurrency.whole-execution", Quick: true, ShowsRace: true,
	Plan: Plan{Uses: uses(spread), MayUse: uses(bursts)},
	Explains: []trial.Explanation{{
		Of: append([]string{"replay.marker"}, racingChecks...), Showing: history.ExecutedAgain | history.WrongDetail,
		Rank: 2,
	}},
	Run: func(t *T) {
		races := spread.Result(t)
		// A duplicate may have fallen into a gap before the claim. Those after a quarter of the work cannot.
		if last := races[len(races)-1]; executedTwice(last) && slices.ContainsFunc(bursts.ResultIfAny(t), executedTwice) &&
			!slices.ContainsFunc(raceAgain(t, last, t.Timing().Work/4), executedTwice) {
			t.BlockedBy("concurrency.executes-once")
		}
		expectOneExecutionEach(t, races, spread.Effect(t))
		t.Note("during work of %s", history.Roughly(t.Timing().Work))
	},
}

func executedTwice(race history.Race) bool { return len(history.Executions(race.All()...)) > 1 }

var concurrencyFirstByte = &Check{
	ID: "concurrency.first-byte", Quick: true, ShowsRace: true,
	Plan: Plan{Uses: uses(onFirstByte)},
	// After a 202 the work still goes on, so a second execution there is no late save.
	Explains: []trial.Explanation{{
		Of: []string{"*"}, Showing: history.ExecutedAgain | history.GotOldResult | history.WrongDetail,
		If: history.ForgotKey, Rank: 6,
	}},
	Run: func(t *T) { expectOneExecutionEach(t, onFirstByte.Result(t), onFirstByte.Effect(t)) },
}

func expectOneExecutionEach(t *T, races []history.Race, effect history.Effect) {
	for _, race := range races {
		t.Expect(race.All()).To(ExecuteOnce())
	}
	t.ExpectNoExcess(effect)
	if !slices.ContainsFunc(races, func(race history.Race) bool { return history.Winner(race.All()) != nil }) {
		t.TryLater("no request of the race succeeded: %s", races[0].Settled)
	}
	isOpen := func(race history.Race) bool { return !race.ShowsOneExecution(t.Timing().Work) }
	if t.API().HidesRaces && !effect.Exact() && slices.ContainsFunc(races, isOpen) {
		t.Lacks("--counter", "several duplicates succeeded, and their answers name only the parent")
	}
}

var concurrencyDistinctKeys = &Check{
	ID: "concurrency.distinct-keys", ShowsRace: true,
	Plan:     Plan{Executions: executions(client.NarrowWidth), Timed: true},
	Explains: []trial.Explanation{{Of: []string{"*"}, Showing: history.AnySymptom, Rank: 7}},
	Run: func(t *T) {
		t.RequireIdentity()
		calls := underNewKeys(t, lengthy(t), client.NarrowWidth)
		if x := t.Calibration().OnFirstParent; x != nil && x.Succeeded() && !t.API().KeysShareParent {
			calls[1] = calls[1].OnParentOf(calls[0]) // only then are two requests equal
		}
		answers := t.Together(client.OnLastByte, calls...)
		if !history.Overlapped(answers) {
			t.TryLater(noRace)
		}
		for i, x := range answers {
			if !x.Completed() && (x.SaysBusy() || !x.Refused() || !t.HasSetup()) {
				answers[i] = t.Retry(x.Call)
			}
		}
		t.Expect(answers).To(ExecuteEach())
	},
}

func underNewKeys(t *T, request *payload.Request, n int) (calls []history.Call) {
	for range n {
		calls = append(calls, t.NewCall(request))
	}
	return calls
}

const differentRounds = 3

var concurrencyDifferentRequests = &Check{
	ID: "concurrency.different-requests", ShowsRace: true, SecondExecutionFails: true,
	Plan: Plan{
		Uses: uses(conflicts), Executions: executions(differentRounds + 1), Sends: sends(spec.SimultaneousDuplicates),
	},
	Run: func(t *T) {
		changed, raced := harmlessConflict(t), false
		for round := range differentRounds {
			calls := t.Copies(t.NewCall(t.Sample), client.UsualWidth)
			for i := round % 2; i < len(calls); i += 2 {
				calls[i].Request = changed
			}
			racers := t.Together(releaseOf(round), calls...)
			raced = raced || history.Overlapped(racers)
			t.Expect(racers).To(HaveOneWinner())
		}
		if !raced {
			t.TryLater(noRace)
		}
	},
}

// harmlessConflict returns a request that conflicts with the sample, and that may win a race.
func harmlessConflict(t *T) *payload.Request {
	known := soundConflict(t).refusal
	if !known.Request.UsedKeyOnly() {
		return known.Request
	}
	a := tryChange(t, t.FinishedKey(), t.Sample.Unknown(), known)
	if a.answer == nil || !a.answer.Refused() {
		t.Lacks("--other-data", "the sample has no change that conflicts and is safe to execute")
	}
	return a.change.Request
}
