package effects

import (
	"cmp"
	"math"
	"time"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
)

const (
	// leastHold is how long a counter must rest before its value is believed.
	leastHold = 120 * time.Millisecond
	// longestLag is how long a counter may take to show an execution, within MaxWait.
	longestLag = 10 * time.Second
)

// A gauge is an observer, with what has been learnt of it.
type gauge struct {
	Observer
	// start is its value before the first execution, by when there had been setUpsAtStart. latest is its last reading.
	start         float64
	setUpsAtStart int
	latest        Reading
	// movements are those of the calibration's executions.
	movements []float64
	// step and slowStep are how far one execution of each sample moves it, and setupStep how far a set-up does. A
	// balance has negative ones.
	step, slowStep, setupStep float64
	lag                       time.Duration
	// noisy is set once it has moved while the suite did nothing.
	noisy bool
	// doubt says why it cannot be used, if it cannot.
	doubt string
}

func (g *gauge) hold() time.Duration { return leastHold + g.lag + min(g.lag, client.LongPause) }

// steps converts a movement to executions of the main sample, and drops floating-point dust.
func (g *gauge) steps(movement float64) float64 { return math.Round(movement/g.step*1e6) / 1e6 }

// lessSetUps takes from a movement what so many set-ups have added, and converts the rest to steps.
func (g *gauge) lessSetUps(movement float64, setUps int) float64 {
	return g.steps(movement - float64(setUps)*g.setupStep)
}

func (g *gauge) read(s *client.Sender) (value float64, err error) {
	g.latest, err = g.Read(s)
	return g.latest.Value, err
}

// await reads until a condition holds or the time is up. It also returns for how long the condition did not hold.
func (g *gauge) await(s *client.Sender, limit time.Duration, holds func(float64) bool) (lag time.Duration, err error) {
	began := time.Now()
	for pause := client.ShortPause / 2; ; pause = min(pause*3/2, client.LongPause/4) {
		value, err := g.read(s)
		if err != nil || holds(value) || time.Since(began) > limit {
			return lag, err
		}
		lag = time.Since(began) + pause
		if err := s.Sleep(pause); err != nil {
			return 0, err
		}
	}
}

// isQueued reports calls to a downstream that come after the answer, and so may wait behind others.
func (g *gauge) isQueued() bool {
	_, isRoute := g.Observer.(routeObserver)
	return isRoute && g.lag > 0
}

// settle waits until all that was sent so far has shown.
func (g *gauge) settle(s *client.Sender) error {
	wait := g.lag + g.lag/8 - s.SinceLastSent()
	if !g.isQueued() || wait <= 0 {
		return s.Sleep(wait)
	}
	for deadline := time.Now().Add(g.patience(s)); time.Now().Before(deadline); {
		before, err := g.read(s)
		if err = cmp.Or(err, s.Sleep(g.lag)); err != nil {
			return err
		}
		if after, err := g.read(s); err != nil || after == before {
			return err
		}
	}
	return nil
}

// patience is how long an effect that is due may take to show.
func (g *gauge) patience(s *client.Sender) time.Duration {
	if g.isQueued() {
		return max(min(s.Target.Config.MaxWait, longestLag), 4*g.lag) // a queue is slower with many
	}
	return client.LongPause + 4*g.lag
}

// callsSince returns the calls of the latest reading that an earlier one lacked.
func (g *gauge) callsSince(earlier Reading) []history.DownstreamCall {
	return g.latest.Calls[min(len(earlier.Calls), len(g.latest.Calls)):]
}

// follow waits for the movement of one execution, and learns how late that comes.
func (g *gauge) follow(s *client.Sender, before float64) (movement float64, err error) {
	limit := min(s.Target.Config.MaxWait, longestLag)
	if len(g.movements) > 0 && g.movements[0] == 0 && g.latest.Paged {
		limit = 0 // a full page will not move this time either
	}
	lag, err := g.await(s, limit, func(value float64) bool { return value != before })
	if err == nil && g.latest.Value != before && max(g.lag, lag) > 0 {
		g.lag = max(g.lag, lag)
		if err = s.Sleep(g.lag - lag + min(g.lag, client.LongPause)); err == nil { // what lags may come in parts
			_, err = g.read(s)
		}
	}
	return g.latest.Value - before, err
}

// calibrate settles on a step. Other traffic only adds to a movement, so the least is the truest.
func (g *gauge) calibrate() {
	for _, movement := range g.movements {
		if movement != 0 && (g.step == 0 || math.Abs(movement) < math.Abs(g.step)) {
			g.step = movement
		}
	}
	if g.step == 0 {
		g.doubt = "executions do not move " + g.Name() + g.cure("; name one that they do")
	}
}

// cure names paging, if that is the likely reason for a counter that misses executions.
func (g *gauge) cure(otherwise string) string {
	if g.latest.Paged {
		return ", whose list seems to be capped by paging; name a total, or raise the page's size"
	}
	return otherwise
}
