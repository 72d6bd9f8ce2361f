package client

import (
	"math"
	"net/http"
	"slices"

	"github.com/idemspec/idemspec/suite/internal/history"
)

// How many requests race: usually, where the target has asked for less, and at most.
const (
	UsualWidth  = 8
	NarrowWidth = 3
	MaxWidth    = 64
)

func (c *Client) mostAtOnce() int {
	if c.Paced() || c.network.limitsConnections() {
		return NarrowWidth
	}
	return MaxWidth
}

// Width returns how many requests race, if so many are wanted.
func (c *Client) Width(wanted int) int { return min(wanted, c.mostAtOnce()) }

// RacersFor99 is how many racers catch a gap 99 times in 100, for each time that the gap fits into the spread of
// their arrivals: each has that one chance to arrive within the gap after the first.
var RacersFor99 = math.Log(100)

// Race sends calls that share a key together, and then retries until the key settles.
func (s *Sender) Race(release Release, calls ...history.Call) (race history.Race, err error) {
	if race.Racers, err = s.Together(release, calls...); err != nil {
		return race, err
	}
	winner, retry := history.Winner(race.Racers), calls[0].Retry()
	if winner != nil {
		retry = winner.Retry()
	}
	if len(history.Executions(race.Racers...)) > 1 {
		race.Settled = history.Executions(race.Racers...)[0] // no cap or outage may come between a fault and its verdict
		return race, nil
	}
	if race.Settled, err = s.Retry(retry, (*history.Exchange).Completed); err != nil || winner == nil {
		return race, err
	}
	return race, s.explainRefusals(release, race.Racers, retry)
}

// explainRefusals finds out whether a race's 429s and bare 503s came from a rate limit, which as many replays
// would meet too.
func (s *Sender) explainRefusals(release Release, racers []*history.Exchange, retry history.Call) error {
	is429 := func(x *history.Exchange) bool { return x.Status == http.StatusTooManyRequests && x.RateLimited() }
	is503 := func(x *history.Exchange) bool { return x.Status == http.StatusServiceUnavailable && x.Crashed() }
	if s.Paced() || !slices.ContainsFunc(racers, is429) && history.HowMany(racers, is503) < 2 {
		return nil
	}
	replays, err := s.Together(release, slices.Repeat([]history.Call{retry}, len(racers))...)
	isLimit := s.Paced() || slices.ContainsFunc(replays, (*history.Exchange).RateLimited)
	for _, x := range history.Where(racers, is429) {
		x.MeansBusy = !isLimit
	}
	for _, x := range history.Where(racers, is503) {
		x.MeansLimit = isLimit
	}
	return err
}

// SlowDownFor makes the run obey the rate limit that a racer met, if one did.
func (c *Client) SlowDownFor(racers []*history.Exchange) {
	if i := slices.IndexFunc(racers, (*history.Exchange).RateLimited); i >= 0 {
		retryAfter, _ := racers[i].RetryAfter()
		c.shared.Pacer.Pause(min(retryAfter, c.longestPause()))
		c.shared.Pacer.SlowDown(racers[i].Sent, retryAfter)
	}
}
