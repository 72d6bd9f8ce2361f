package effects

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
)

const (
	// Repeats is how often an excess must come, each time between pauses in which the observer rests.
	Repeats = 3
	// mostTries is how long an exact count is sought from an observer that others move.
	mostTries = 5
	// raceChances is how many counts a race gets to show an excess again.
	raceChances = 3
	// lastPause is the least length of the pause that comes before an excess is believed.
	lastPause = 2 * time.Second
	// lateHold is the wait for an observer from which its effects count as late.
	lateHold = 2 * time.Second
)

// Count counts what an act does, and repeats it if an observer is off.
func (m *Meter) Count(s *client.Sender, act Act) (history.Effect, error) {
	return m.count(s, func(times int) (history.Effect, error) { return m.Measure(s, act.repeated(times)) })
}

// Recount is like Count, for an act that was part of a wrong total. A race meets a fault only by chance, so it takes
// several exact counts in a row to clear one.
func (m *Meter) Recount(s *client.Sender, act Act) (history.Effect, error) {
	return m.count(s, func(times int) (effect history.Effect, err error) {
		for range raceChances {
			effect, err = m.Measure(s, act.repeated(times))
			isRace := slices.ContainsFunc(effect, func(count history.Count) bool { return count.InRace })
			if err != nil || effect.Off() || !isRace || slices.ContainsFunc(m.gauges, func(g *gauge) bool { return g.noisy }) {
				break
			}
		}
		return effect, err
	})
}

func (act Act) repeated(times int) Act {
	return func() (all []*history.Exchange, _ error) {
		for range times {
			exchanges, err := act()
			if err != nil {
				return nil, err
			}
			all = append(all, exchanges...)
		}
		return all, nil
	}
}

// CountBroken is like Count, for an act that breaks the target's work, so that a key may have less than its effects.
func (m *Meter) CountBroken(s *client.Sender, act Act) (history.Effect, error) {
	return m.count(s, func(int) (history.Effect, error) { return m.measure(s, act, false) })
}

// A measurement counts an act that is done so many times in a row, or else once.
type measurement func(times int) (history.Effect, error)

func (m *Meter) count(s *client.Sender, measure measurement) (history.Effect, error) {
	first, err := measure(1)
	if err != nil || !first.Off() {
		return first, err
	}
	return m.confirm(s, first, measure)
}

// A suspicion is what the measurements so far say of one observer.
type suspicion struct {
	count history.Count
	// unit is the excess of the first, and hidden the sum of all.
	unit, hidden float64
	// isUneven is set once an excess was no multiple of the first by the times that the act was done.
	isUneven bool
}

// isOpen reports whether the act may have an excess. An observer that was once exact, or too low, has shown none.
func (s suspicion) isOpen() bool { return !s.count.Counted || s.count.Exceeds() }

// confirm repeats an act between pauses, to tell an excess of its making from other traffic. Where effects are late
// each measurement is slow, so it does the act twice and then three times: other traffic does not grow in step.
func (m *Meter) confirm(s *client.Sender, first history.Effect, measure measurement) (history.Effect, error) {
	gauges, doubts, isLate := m.usable(), m.Doubts(), m.Hold() > lateHold
	suspicions := make([]suspicion, len(gauges))
	for i := range gauges {
		suspicions[i].unit = first[i].Moved - first[i].Most
	}
	var acting time.Duration
	pause := m.Hold()
	for try := 1; try <= mostTries+1 && slices.ContainsFunc(suspicions, suspicion.isOpen); try++ {
		if isLate {
			pause -= client.LongPause // which a measurement adds only as a margin
		}
		if err := m.watch(s, pause); err != nil {
			return nil, err
		}
		if try > mostTries || m.believe(gauges, suspicions, func(s suspicion) bool {
			return try == Repeats+1 || isLate && try == Repeats && !s.isUneven
		}) {
			break
		}
		began, times := time.Now(), 1
		if isLate && try < Repeats {
			times = try + 1
		}
		effect, err := measure(times)
		if err != nil {
			return nil, err
		}
		for i := range suspicions {
			suspicions[i].note(effect[i], times)
		}
		pause = time.Since(began)
		if acting += pause; try == Repeats {
			// Rare traffic can miss short pauses by chance, but not one far longer than all the acts.
			pause = max(3*acting, lastPause)
		}
	}
	var result history.Effect
	for i, g := range gauges {
		g.discredit(&suspicions[i].count)
		result = append(result, suspicions[i].count)
	}
	return append(result, doubts...), nil
}

func (s *suspicion) note(count history.Count, times int) {
	if excess := count.Moved - count.Most; s.isOpen() {
		s.count, s.hidden, s.isUneven = count, s.hidden+excess, s.isUneven || excess != s.unit*float64(times)
	}
}

// believe reports whether an observer that rested in every pause shows an excess, and books its executions.
func (m *Meter) believe(gauges []*gauge, suspicions []suspicion, isEnough func(suspicion) bool) bool {
	for i, s := range suspicions {
		if !s.count.Exceeds() || gauges[i].noisy || !isEnough(s) {
			continue
		}
		// Where answers name no execution, every request is on the books already.
		if len(m.client.API.Witness) > 0 && m.client.Verify == nil && !s.count.InAttempts {
			m.client.Ledger.BookHidden(int(math.Ceil(s.hidden)))
		}
		return true
	}
	return false
}

// discredit takes an observer out of use if its count proves nothing.
func (g *gauge) discredit(count *history.Count) {
	switch {
	case !count.Off() || count.Doubt != "":
		return
	case count.Moved < count.Least:
		g.doubt = fmt.Sprintf("only %s of %s executions showed on %s%s",
			history.Number(count.Moved), history.Number(count.Least), g.Name(), g.cure("; it must follow each"))
	case g.noisy:
		g.doubt = "other traffic moves " + g.Name() + "; use an account of the suite's own"
	}
	count.Doubt = g.doubt
}

// watch reads the observers around a pause in which the suite does nothing. One that moves is noisy from then on.
func (m *Meter) watch(s *client.Sender, pause time.Duration) error {
	return m.each(func(_ int, g *gauge) error {
		if g.noisy {
			return nil
		}
		before, err := g.read(s)
		if err != nil {
			return err
		}
		if err := s.Sleep(pause); err != nil {
			return err
		}
		after, err := g.read(s)
		g.noisy = err == nil && after != before
		return err
	})
}
