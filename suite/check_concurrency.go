package suite

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

var concurrencyChecks = []*check{
	concurrencyExecutesOnce, concurrencyWholeExecution, concurrencyFirstByte, concurrencyDifferentRequests,
	concurrencyNoServerError, concurrencySettles, concurrencyInFlightAnswer, concurrencyRetryAfter,
}

const (
	burstRounds, quickBurstRounds = 5, 3
	// catchableWork is the shortest execution that a duplicate can be timed to meet.
	catchableWork = 20 * time.Millisecond
	// plainWork is so long that a duplicate sent into its first half surely meets it, also on a busy machine.
	plainWork = 100 * time.Millisecond
)

// byThoroughness picks a number for a full or a quick run.
func byThoroughness(full, quick int) func(*target) int {
	return func(t *target) int {
		if t.config.Quick {
			return quick
		}
		return full
	}
}

// bursts releases duplicates together, round after round.
var bursts = &experiment{
	footprint: footprint{cost: byThoroughness(burstRounds, quickBurstRounds)},
	counted:   true,
	run: func(t *trial) []episode {
		t.requireWitness()
		return t.rounds(byThoroughness(burstRounds, quickBurstRounds)(t.target), func(int) []call { return t.copies(t.fresh(t.sample)) })
	},
}

// lengthy returns the request that keeps the target at work the longest.
func (t *trial) lengthy() *payload.Request {
	if t.timing.refusal != nil {
		t.undecided("--slow-data was not accepted: %s", t.describe(t.timing.refusal))
	}
	return cmp.Or(t.slow, t.sample)
}

const tooFast = "the target is too fast to catch in flight; needs --slow-data"

// spreadMoments are the parts of the work after which duplicates follow, in an order that covers it
// coarsely first, for a race that cannot be wide.
var spreadMoments = []float64{0.35, 0.9, 0.1, 0.65, 0.98, 0.5, 0.8}

// spread sends duplicates all through one execution.
var spread = &experiment{
	footprint: footprint{cost: byThoroughness(3, 1), timed: true},
	counted:   true,
	run: func(t *trial) []episode {
		t.requireWitness()
		request, perRound := t.lengthy(), t.raceWidth()-1
		if t.timing.work < catchableWork {
			t.skip(tooFast)
		}
		rounds := min(len(spreadMoments)/perRound, byThoroughness(3, 1)(t.target))
		return t.rounds(rounds, func(round int) []call {
			calls := t.copies(t.fresh(request))
			for i := range calls[1:] {
				calls[i+1].delay = time.Duration(spreadMoments[(round*perRound+i)%len(spreadMoments)] * float64(t.timing.work))
			}
			return calls
		})
	},
}

// onFirstByte sends a duplicate the moment that the answer begins.
var onFirstByte = &experiment{
	footprint: footprint{cost: byThoroughness(3, 1)},
	counted:   true,
	run: func(t *trial) []episode {
		t.requireWitness()
		return t.rounds(byThoroughness(3, 1)(t.target), func(int) []call {
			calls := t.copies(t.fresh(t.sample))[:2]
			calls[1].onAnswer, calls[1].delay = true, 2*t.timing.whole+longPause
			return calls
		})
	},
}

// executesOnceIn makes a check which expects one execution in each race of an experiment.
func executesOnceIn(id string, e *experiment) *check {
	return &check{id: id, quick: true, uses: []*experiment{e}, run: func(t *trial) { t.expectOneExecutionEach(e) }}
}

func (t *trial) expectOneExecutionEach(e *experiment) {
	episodes := t.observe(e)
	for _, race := range episodes {
		t.Expect(race).To(t.executeOnce())
	}
	t.corroborate(t.effectOf(e))
	if !slices.ContainsFunc(episodes, func(race episode) bool { return slices.ContainsFunc(race.all(), (*exchange).succeeded) }) {
		t.disturbed("no request of the race succeeded: %s", t.describe(episodes[0].last))
	}
}

var (
	concurrencyExecutesOnce   = executesOnceIn("concurrency.executes-once", bursts)
	concurrencyWholeExecution = executesOnceIn("concurrency.whole-execution", spread)
	concurrencyFirstByte      = executesOnceIn("concurrency.first-byte", onFirstByte)
)

// racesSeen returns the races of duplicates, also those spread over the work if there were any.
func (t *trial) racesSeen() []episode { return slices.Concat(t.observe(bursts), t.glance(spread)) }

var concurrencyDifferentRequests = &check{
	id: "concurrency.different-requests", uses: []*experiment{conflicts},
	footprint: footprint{cost: executions(3)},
	run: func(t *trial) {
		changed := t.proof().request
		t.escalates, t.showsRace = true, true
		raced := false
		for round := range 3 {
			calls := t.copies(t.fresh(t.sample))
			for i := round % 2; i < len(calls); i += 2 {
				calls[i].request = changed
			}
			e := episode{others: t.transmit(round%2 == 0, calls...)}
			raced = raced || t.wasRace(e)
			t.Expect(e).To(matcher[episode]{t, "success for only one of the two requests", t.bothSucceeded})
		}
		if !raced {
			t.disturbed(noRace)
		}
	},
}

func (t *trial) bothSucceeded(e episode) *breach {
	winners := slices.DeleteFunc(slices.Clone(e.others), func(x *exchange) bool { return !x.succeeded() || t.pending(x) })
	for _, x := range winners {
		switch {
		case x.request == winners[0].request:
		case t.relate(winners[0], x) == different:
			return t.secondExecution(x)
		default:
			return saw(x, gotOldResult, "both got %s", t.describe(x))
		}
	}
	return nil
}

func (x *exchange) brokeDown() bool { return x.crashed() || x.dropped() }

var concurrencyNoServerError = &check{
	id: "concurrency.no-server-error", quick: true, uses: []*experiment{bursts}, glances: []*experiment{spread},
	run: func(t *trial) {
		broken := func(e episode) bool { return slices.ContainsFunc(e.others, (*exchange).brokeDown) }
		races := t.racesSeen()
		i := slices.IndexFunc(races, broken)
		if i < 0 {
			return
		}
		// The error is the key's doing only if it comes again and again, and never without a duplicate.
		request := races[i].others[0].request
		if 2*count(races, broken) <= len(races) && count(t.raceAgain(races[i]), broken) < 2 {
			t.note("a race had a server error, which did not keep coming")
			return
		}
		// Replays cost nothing, so there can be three times as many of them as there were racers.
		complete := t.shared(forReplays)
		for sent := 0; sent < 3*burstRounds*t.raceWidth() && !t.unsteady.Load(); sent++ {
			t.try(complete.retry())
		}
		if t.unsteady.Load() {
			t.disturbed("the target also breaks down where there is no duplicate")
		}
		control := t.copies(call{})
		for i := range control {
			control[i] = t.fresh(request)
		}
		if broken(episode{others: t.transmit(true, control...)}) {
			t.disturbed("the target fails under this load with distinct keys too")
		}
		for _, x := range races[i].others {
			t.Expect(x).To(t.satisfy("a wait, 202, a 4xx, or 503 with Retry-After", func(x *exchange) bool { return !x.brokeDown() }))
		}
	},
}

// raceAgain repeats a race with its timing, under new keys.
func (t *trial) raceAgain(race episode) []episode {
	return t.rounds(burstRounds, func(int) (calls []call) {
		key := t.keys.fresh()
		for _, x := range race.others {
			calls = append(calls, call{request: x.request, key: key, delay: x.delay})
		}
		return calls
	})
}

var concurrencySettles = &check{
	id: "concurrency.settles", quick: true, uses: []*experiment{bursts}, glances: []*experiment{spread},
	run: func(t *trial) {
		for _, race := range t.racesSeen() {
			t.Expect(race.last).To(t.beResult())
		}
	},
}

// refusalsIn returns the refusals that duplicates got while their key was at work.
func (t *trial) refusalsIn(races ...episode) (refusals []*exchange) {
	for _, race := range races {
		for _, x := range race.others {
			if t.admitted(x) && (x.refused() || x.deferred()) {
				refusals = append(refusals, x)
			}
		}
	}
	return refusals
}

// waiterIn returns a duplicate that was sent early into the work, and was held or told 202; or else nil.
func (t *trial) waiterIn(races ...episode) *exchange {
	for _, race := range races {
		first := race.others[0]
		for _, x := range race.others[1:] {
			wasHeld := x.Sent.Sub(first.Sent) < t.timing.work/2 && min(first.FirstByte.Sub(x.Sent), x.FirstByte.Sub(x.Sent)) > t.timing.work/3
			if x.succeeded() && (wasHeld || x.accepted()) && t.relate(first, x) != different {
				return x
			}
		}
	}
	return nil
}

var concurrencyInFlightAnswer = &check{
	id: "concurrency.in-flight-answer", quick: true, uses: []*experiment{bursts}, glances: []*experiment{spread},
	footprint: footprint{needs: []need{promised(func(c *spec.Contract) bool { return c.InFlight.Duplicate != "" })}},
	run: func(t *trial) {
		refusals, waiter := t.refusalsIn(t.racesSeen()...), t.waiterIn(t.glance(spread)...)
		if t.contract.InFlight.Duplicate == spec.DuplicateWaits {
			for _, x := range refusals {
				t.Expect(x).To(t.satisfy("the result after a wait, or 202", (*exchange).succeeded))
			}
			if waiter == nil {
				t.skip(tooFast)
			}
			return
		}
		// A stalled machine makes a plain replay look like a wait, but not time after time.
		for try := 0; len(refusals) == 0; try++ {
			if waiter == nil || t.timing.work < plainWork {
				t.skip(tooFast)
			}
			if try == errorTries {
				t.Expect(waiter).To(t.satisfy("a refusal, without a wait", (*exchange).refused))
			}
			calls := t.copies(t.fresh(t.lengthy()))[:2]
			calls[1].delay = t.timing.work / 4
			race := t.raceOnce(true, calls)
			refusals, waiter = t.refusalsIn(race), t.waiterIn(race)
		}
		for i := 0; i < len(refusals) && len(t.breaches) == 0; i++ {
			t.expectAnswer(refusals[i], t.contract.InFlight.Refusal, "inFlight.refusal")
		}
	},
}

var concurrencyRetryAfter = &check{
	id: "concurrency.retry-after", quick: true, uses: []*experiment{bursts}, glances: []*experiment{spread},
	footprint: footprint{needs: []need{promised(func(c *spec.Contract) bool { return c.InFlight.Refusal.RetryAfter > 0 })}},
	run: func(t *trial) {
		refusals := t.refusalsIn(t.racesSeen()...)
		if len(refusals) == 0 {
			t.skip(tooFast)
		}
		seconds := math.Ceil(t.contract.InFlight.Refusal.RetryAfter.Seconds())
		for _, x := range refusals {
			t.Expect(x).To(t.haveHeader("Retry-After", strconv.Itoa(int(seconds))))
		}
	},
}
