package history

import (
	"slices"
	"time"
)

// A Race is requests with one key that were meant to overlap, and the retry that followed them.
type Race struct {
	Racers []*Exchange
	// Settled is what the key answered in the end.
	Settled *Exchange
}

// All returns the racers and the retry.
func (r Race) All() []*Exchange { return append(slices.Clone(r.Racers), r.Settled) }

// Winner returns a racer that succeeded, with a result if any got one, or else nil.
func Winner(racers []*Exchange) (winner *Exchange) {
	for _, x := range racers {
		if x.Succeeded() && (winner == nil || winner.Pending()) {
			winner = x
		}
	}
	return winner
}

// Overlapped reports whether two racers reached the target. One that it dropped did, if others were answered.
func Overlapped(racers []*Exchange) bool {
	admitted := HowMany(racers, (*Exchange).Admitted)
	return admitted > 0 && admitted+HowMany(racers, (*Exchange).Dropped) > 1
}

// Refusals returns the refusals that duplicates got while their key was at work.
func Refusals(races ...Race) (refusals []*Exchange) {
	for _, race := range races {
		refusals = append(refusals, Where(race.Racers, func(x *Exchange) bool {
			return x.Admitted() && (x.Refused() || x.Deferred())
		})...)
	}
	return refusals
}

// Waiter returns a duplicate that was sent early into the work, and was held or told 202; or else nil.
func Waiter(work time.Duration, races ...Race) *Exchange {
	for _, race := range races {
		first := race.Racers[0]
		for _, x := range race.Racers[1:] {
			wasHeld := x.Sent.Sub(first.Sent) < work/2 && min(first.FirstByte.Sub(x.Sent), x.Latency()) > work/3
			if x.Succeeded() && (wasHeld || x.Accepted()) && !first.OtherExecution(x) {
				return x
			}
		}
	}
	return nil
}

// Jitter estimates over how long a time requests that leave together arrive, from the latencies of some that did
// no work. It leaves out the slowest, which may have met a pause of the machine.
func Jitter(replays []*Exchange) time.Duration {
	var latencies []time.Duration
	for _, x := range replays {
		latencies = append(latencies, x.Latency())
	}
	n := len(latencies)
	if n < 4 {
		return 0
	}
	slices.Sort(latencies)
	// Of n even draws, the first and the last but one span (n-2)/(n+1) of the range.
	return (latencies[n-2] - latencies[0]) * time.Duration(n+1) / time.Duration(n-2)
}

// ShowsOneExecution reports whether a race's answers rule out a second execution without naming any: every other
// racer was refused, was marked as a replay, came after the first answer, or was answered too fast for the work.
func (r Race) ShowsOneExecution(work time.Duration) bool {
	successes := Where(r.Racers, (*Exchange).Succeeded)
	return HowMany(successes, func(x *Exchange) bool {
		cameAfter := slices.ContainsFunc(successes, func(other *Exchange) bool { return other.FirstByte.Before(x.Sent) })
		return !x.MarkedReplay() && !cameAfter && x.Latency() >= work/2
	}) <= 1
}
