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
	// lastPause is the least length of the pause that comes before an excess is believed.
	lastPause = 2 * time.Second
)

// Count counts what an act does, and repeats it if an observer is off.
func (m *Meter) Count(s *client.Sender, act Act) (history.Effect, error) {
	if effect, err := m.Measure(s, act); err != nil || !effect.Off() {
		return effect, err
	}
	return m.Confirm(s, act)
}

// Confirm repeats an act, to tell an excess of its making from other traffic.
func (m *Meter) Confirm(s *client.Sender, act Act) (history.Effect, error) {
	return m.confirm(s, func() (history.Effect, error) { return m.Measure(s, act) })
}

func (m *Meter) confirm(s *client.Sender, measure func() (history.Effect, error)) (history.Effect, error) {
	gauges, doubts := m.usable(), m.Doubts()
	if err := m.watch(s, m.Hold()); err != nil {
		return nil, err
	}
	var acting time.Duration
	result, hidden := make(history.Effect, len(gauges)), make([]float64, len(gauges))
	// An observer that was once exact, or too low, has shown no excess of the act's making.
	isOpen := func(c history.Count) bool { return !c.Counted || c.Exceeds() }
	for try := 1; try <= mostTries && slices.ContainsFunc(result, isOpen); try++ {
		began := time.Now()
		effect, err := measure()
		if err != nil {
			return nil, err
		}
		for i := range result {
			if isOpen(result[i]) {
				result[i], hidden[i] = effect[i], hidden[i]+effect[i].Moved-effect[i].Most
			}
		}
		if !slices.ContainsFunc(result, isOpen) {
			break
		}
		pause := time.Since(began)
		if acting += pause; try == Repeats {
			// Rare traffic can miss short pauses by chance, but not one far longer than all the acts.
			pause = max(3*acting, lastPause)
		}
		if err := m.watch(s, pause); err != nil {
			return nil, err
		}
		if try == Repeats && m.believe(gauges, result, hidden) {
			break
		}
	}
	for i, g := range gauges {
		g.discredit(&result[i])
	}
	return append(result, doubts...), nil
}

// believe reports whether an observer that rested in every pause shows an excess, and books its executions.
func (m *Meter) believe(gauges []*gauge, result history.Effect, hidden []float64) bool {
	for i, g := range gauges {
		if !result[i].Exceeds() || g.noisy {
			continue
		}
		// Where answers name no execution, every request is on the books already.
		if ledger := m.client.Ledger; len(m.client.API.Witness) > 0 && m.client.Verify == nil && !result[i].InAttempts {
			ledger.BookAtLeast(ledger.Executions() + int(math.Ceil(hidden[i])))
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
