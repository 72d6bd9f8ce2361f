package checks

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

var inFlightChecks = []*Check{
	concurrencyNoServerError, concurrencySettles, concurrencyInFlightAnswer, concurrencyRetryAfter,
}

func planToJudgeRaces(all ...trial.Need) Plan {
	return Plan{Needs: all, Uses: uses(bursts), MayUse: uses(spread)}
}

// racesSeen returns the races of duplicates, also those spread over the work if there were any.
func racesSeen(t *T) []history.Race { return slices.Concat(bursts.Result(t), spread.ResultIfAny(t)) }

var concurrencyNoServerError = &Check{
	ID: "concurrency.no-server-error", Quick: true,
	Plan:     planToJudgeRaces(),
	Explains: []trial.Explanation{explains(history.BrokeDown, racingChecks...)},
	Run: func(t *T) {
		all := racesSeen(t)
		if len(brokenRaces(t, all)) > 0 {
			lookForBackgroundErrors(t)
		}
		broken := brokenRaces(t, all)
		if len(broken) == 0 {
			return
		}
		// The error is the key's doing only if it comes again and again, and never without a duplicate.
		if 2*len(broken) <= len(all) && len(brokenRaces(t, raceAgain(t, broken[0], 0))) < 2 {
			t.Note("a race had a server error, which did not keep coming")
			return
		}
		control := t.Together(client.OnLastByte, underNewKeys(t, broken[0].Racers[0].Request, client.UsualWidth)...)
		if len(brokenRaces(t, []history.Race{{Racers: control}})) > 0 {
			t.TryLater("the target fails under this load with distinct keys too")
		}
		for _, x := range broken[0].Racers {
			t.Expect(x).To(Satisfy("a wait, 202, a 4xx, or 503 with Retry-After", func(x *Exchange) bool {
				return !x.BrokeDown()
			}))
		}
	},
}

// lookForBackgroundErrors sends plain replays, which cost nothing, until one breaks down too or there were three
// times as many as racers.
func lookForBackgroundErrors(t *T) {
	const replays = 120
	for sent := 0; sent < replays && len(t.BackgroundErrors()) == 0 && !t.IsAging(t.SpareKey()); sent++ {
		t.SendOnce(t.SpareKey().Retry())
	}
}

// brokenRaces returns the races with breakdowns that the network does not explain. It explains those of a kind
// that also come without duplicates, unless they hit most racers.
func brokenRaces(t *T, all []history.Race) []history.Race {
	var racers []*Exchange
	for _, race := range all {
		racers = append(racers, race.Racers...)
	}
	areRare := 2*history.HowMany(racers, (*Exchange).BrokeDown) < len(racers)
	isUnexplained := func(x *Exchange) bool {
		isOfKnownKind := slices.ContainsFunc(t.BackgroundErrors(), func(other *Exchange) bool {
			return x.GatewayError() && other.GatewayError() || x.Resembles(other)
		})
		if x.BrokeDown() && isOfKnownKind && areRare {
			t.Note("a few racers broke down, as other requests did")
			return false
		}
		return x.BrokeDown()
	}
	return history.Where(all, func(race history.Race) bool { return slices.ContainsFunc(race.Racers, isUnexplained) })
}

// raceAgain repeats a race with its timing, under new keys. No duplicate that was delayed comes before the earliest.
func raceAgain(t *T, race history.Race, earliest time.Duration) []history.Race {
	const rounds = 5
	return raceRounds(t, rounds, func([]history.Race) (calls []history.Call) {
		key := t.Keys.Fresh()
		for _, x := range race.Racers {
			call := history.Call{Request: x.Request, Key: key}
			if x.Delay > 0 {
				call.Delay = max(x.Delay, earliest)
			}
			calls = append(calls, call)
		}
		return calls
	})
}

var concurrencySettles = &Check{
	ID: "concurrency.settles", Quick: true,
	Plan:     planToJudgeRaces(),
	Explains: []trial.Explanation{explains(history.WasRefused|history.BrokeDown, racingChecks...)},
	Run: func(t *T) {
		for _, race := range racesSeen(t) {
			if len(history.Executions(race.Racers...)) < 2 { // a race that executed twice was not followed up
				t.Expect(race.Settled).To(BeResult())
			}
		}
	},
}

// refusalsIn returns the refusals of duplicates, less any that a gateway also gives to other requests.
func refusalsIn(t *T, all ...history.Race) []*Exchange {
	if slices.ContainsFunc(history.Refusals(all...), (*Exchange).Deferred) && len(t.Contract.InFlight.Refusal.Status) > 0 {
		lookForBackgroundErrors(t)
	}
	return slices.DeleteFunc(history.Refusals(all...), func(x *Exchange) bool {
		return slices.ContainsFunc(t.BackgroundErrors(), x.Resembles)
	})
}

var concurrencyInFlightAnswer = &Check{
	ID: "concurrency.in-flight-answer", Quick: true,
	Plan: planToJudgeRaces(
		promised("inFlight.duplicate", func(c *spec.Contract) bool { return c.InFlight.Duplicate != "" }),
	),
	Explains: []trial.Explanation{explains(history.AnySymptom, "concurrency.retry-after")},
	Run: func(t *T) {
		refusals, waiter := refusalsIn(t, racesSeen(t)...), history.Waiter(t.Timing().Work, spread.ResultIfAny(t)...)
		if t.Contract.InFlight.Duplicate == spec.DuplicateWaits {
			expectWaits(t, refusals, waiter)
		} else {
			expectRefusals(t, refusals, waiter)
		}
	},
}

func expectWaits(t *T, refusals []*Exchange, waiter *Exchange) {
	for _, x := range refusals {
		t.Expect(x).To(Execute("the result after a wait, or 202"))
	}
	if waiter == nil {
		skipTooFast(t)
	}
}

func expectRefusals(t *T, refusals []*Exchange, waiter *Exchange) {
	// A stalled machine makes a plain replay look like a wait, but not time after time.
	for try, work := 0, t.Timing().Work; len(refusals) == 0; try++ {
		if waiter == nil || work < plainWork {
			skipTooFast(t)
		}
		if try == client.Tries {
			t.Expect(waiter).To(Satisfy("a refusal, without a wait", (*Exchange).Refused))
		}
		calls := t.Copies(t.NewCall(lengthy(t)), 2)
		calls[1].Delay = work / 4
		race := t.Race(client.OnLastByte, calls...)
		refusals, waiter = refusalsIn(t, race), history.Waiter(work, race)
	}
	for i := 0; i < len(refusals) && len(t.Findings()) == 0; i++ {
		expectAnswer(t, refusals[i], t.Contract.InFlight.Refusal, "inFlight.refusal")
	}
}

var concurrencyRetryAfter = &Check{
	ID: "concurrency.retry-after", Quick: true,
	Plan: planToJudgeRaces(
		promised("inFlight.refusal.retryAfter", func(c *spec.Contract) bool { return c.InFlight.Refusal.RetryAfter > 0 }),
	),
	Run: func(t *T) {
		refusals := refusalsIn(t, racesSeen(t)...)
		if len(refusals) == 0 {
			skipTooFast(t)
		}
		seconds := int(math.Ceil(t.Contract.InFlight.Refusal.RetryAfter.Seconds()))
		for _, x := range refusals {
			t.Expect(x).To(HaveHeader("Retry-After", strconv.Itoa(seconds)))
		}
	},
}
