package suite

import (
	"net/http"
	"slices"
)

const (
	// raceWidth is how many requests race. Under a rate limit, or strain, it is what a small burst allows.
	raceWidth, pacedRaceWidth = 8, 3
	// spareRounds replace those in which fewer than two requests were admitted.
	spareRounds = 3
	// repeatedRounds is how many are run to isolate a counter's excess, where every request may execute.
	repeatedRounds = 2
)

const noRace = "no race had two admitted requests; a rate limit must allow bursts of two"

func (t *trial) raceWidth() int {
	if t.pacer.Paced() || t.strained.Load() {
		return pacedRaceWidth
	}
	return raceWidth
}

// copies returns a call as many times as race.
func (t *trial) copies(c call) []call { return slices.Repeat([]call{c}, t.raceWidth()) }

// raceOnce sends calls that share a key together, and then retries the first until it settles.
func (t *trial) raceOnce(lastByte bool, calls []call) episode {
	e := episode{others: t.transmit(lastByte, calls...)}
	retry := calls[0].retry()
	for _, x := range e.others {
		if x.succeeded() && (e.first == nil || t.pending(e.first)) {
			e.first, retry = x, x.retry()
		}
	}
	if len(t.distinct(e.others)) > 1 {
		e.last = e.first // the fault is plain, and no cap or outage may come between it and the verdict
		return e
	}
	e.last = t.settle(retry)
	if e.first != nil && slices.ContainsFunc(e.others, t.limited) && !t.pacer.Paced() {
		// A 429 may be how this target turns a duplicate away. If it were a rate limit, as many replays would meet it.
		turnedAway := !slices.ContainsFunc(t.transmit(lastByte, slices.Repeat([]call{retry}, len(calls))...), t.limited)
		for _, x := range e.others {
			x.turnedAway = turnedAway && !t.pacer.Paced() && x.Status == http.StatusTooManyRequests
		}
	}
	return e
}

// rounds runs races, each with a new key, until enough were real or one has shown a fault.
func (t *trial) rounds(wanted int, lineUp func(round int) []call) (episodes []episode) {
	if t.repeating {
		wanted = min(wanted, repeatedRounds)
	}
	for round := 0; len(episodes) < wanted && round < wanted+spareRounds; round++ {
		e := t.raceOnce(len(episodes)%2 == 0, lineUp(len(episodes)))
		if len(t.distinct(e.all())) > 1 || t.wasRace(e) && !e.last.succeeded() {
			return append(episodes, e)
		}
		if t.wasRace(e) {
			episodes = append(episodes, e)
		} else if i := slices.IndexFunc(e.others, t.limited); i >= 0 {
			retryAfter, _ := e.others[i].RetryAfter()
			t.pacer.Pause(min(retryAfter, t.longestPause()))
			t.pacer.SlowDown(e.others[i].Sent, retryAfter)
		}
	}
	if len(episodes) == 0 {
		t.disturbed(noRace)
	}
	return episodes
}

// wasRace reports whether two requests reached the target. One that it dropped did, if others were answered.
func (t *trial) wasRace(e episode) bool {
	return count(e.others, t.admitted) > 0 && count(e.others, func(x *exchange) bool { return t.admitted(x) || x.dropped() }) > 1
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
