package effects

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
)

// A Meter counts with all of a target's observers. While it counts, nothing else may send to the target.
type Meter struct {
	client *client.Client
	gauges []*gauge
}

// NewMeter returns a meter for the observers that the client's target names. There may be none.
func NewMeter(c *client.Client) *Meter {
	m := &Meter{client: c}
	for _, observer := range observersOf(c.Target) {
		m.gauges = append(m.gauges, &gauge{Observer: observer})
	}
	return m
}

func (m *Meter) usable() []*gauge {
	return history.Where(m.gauges, func(g *gauge) bool { return g.doubt == "" })
}

// Counts reports whether there is an observer that can be trusted.
func (m *Meter) Counts() bool { return len(m.usable()) > 0 }

// Doubts returns an effect that says why each observer that cannot be used cannot.
func (m *Meter) Doubts() (effect history.Effect) {
	for _, g := range m.gauges {
		if g.doubt != "" {
			effect = append(effect, history.Count{Counter: g.Name(), Doubt: g.doubt})
		}
	}
	return effect
}

// Describe words each observer that was calibrated, and can be trusted.
func (m *Meter) Describe() (observers []string) {
	for _, g := range m.usable() {
		if g.step != 0 {
			observers = append(observers, fmt.Sprintf("%s, which an execution moves by %s", g.Name(), history.Number(g.step)))
		}
	}
	return observers
}

// Hold is how long after an execution all its effects have shown.
func (m *Meter) Hold() (hold time.Duration) {
	for _, g := range m.usable() {
		hold = max(hold, g.hold())
	}
	return hold
}

// AwaitLag waits until what has happened so far has shown.
func (m *Meter) AwaitLag(s *client.Sender) error {
	return m.each(func(_ int, g *gauge) error { return s.Sleep(g.lag) })
}

// Read reads each usable observer.
func (m *Meter) Read(s *client.Sender) (values []float64, err error) {
	values = make([]float64, len(m.usable()))
	err = m.each(func(i int, g *gauge) (err error) {
		values[i], err = g.read(s)
		return err
	})
	return values, err
}

// each runs a function for the usable gauges side by side, so that their lags do not add up.
func (m *Meter) each(do func(i int, g *gauge) error) error {
	var group errgroup.Group
	for i, g := range m.usable() {
		group.Go(func() error { return do(i, g) })
	}
	return group.Wait()
}

// Learn runs a function that executes the main sample once, and notes how far that moves each observer.
func (m *Meter) Learn(s *client.Sender, execute func() error) error {
	return m.follow(s, execute, func(g *gauge, before, movement float64) {
		if g.movements = append(g.movements, movement); len(g.movements) == 1 {
			g.start, g.setUpsAtStart = before, s.SetUps()
		}
	})
}

// LearnSlow is like Learn, for the slow sample.
func (m *Meter) LearnSlow(s *client.Sender, execute func() error) error {
	return m.follow(s, execute, func(g *gauge, _, movement float64) { g.slowStep = movement })
}

// LearnSetup makes a parent that no key uses, and notes how far that moves each observer.
func (m *Meter) LearnSetup(s *client.Sender) error {
	if !m.Counts() || !s.Target.HasSetup() {
		return nil
	}
	before, err := m.Read(s)
	if err = cmp.Or(err, m.SetUp(s, s.NewCall(s.Target.Sample))); err != nil {
		return err
	}
	return m.each(func(i int, g *gauge) error {
		after, err := g.read(s)
		g.setupStep = after - before[i]
		return err
	})
}

// SetUp makes a call's parent, and waits until that has shown.
func (m *Meter) SetUp(s *client.Sender, call history.Call) error {
	if err := s.SetUp(call); err != nil || !s.Target.HasSetup() {
		return err
	}
	return s.Sleep(m.Hold())
}

func (m *Meter) follow(s *client.Sender, execute func() error, note func(g *gauge, before, movement float64)) error {
	before, err := m.Read(s)
	if err == nil {
		err = execute()
	}
	if err != nil {
		return err
	}
	return m.each(func(i int, g *gauge) error {
		movement, err := g.follow(s, before[i])
		note(g, before[i], movement)
		return err
	})
}

// Uneven reports whether the first two executions moved an observer differently.
func (m *Meter) Uneven() bool {
	return slices.ContainsFunc(m.gauges, func(g *gauge) bool { return g.movements[0] != g.movements[1] })
}

// MovedOnlyOnce reports whether every observer showed the first of three executions, and neither of the others.
func (m *Meter) MovedOnlyOnce() bool {
	return len(m.gauges) > 0 && !slices.ContainsFunc(m.gauges, func(g *gauge) bool {
		return len(g.movements) < 3 || g.movements[0] == 0 || g.movements[1] != 0 || g.movements[2] != 0
	})
}

// Calibrate ends the learning. If the user set a cap on executions, it then holds for hidden ones too.
func (m *Meter) Calibrate() {
	for _, g := range m.gauges {
		g.calibrate()
	}
	if gauges, hold := m.usable(), m.Hold(); len(gauges) > 0 && m.client.Target.Config.MaxExecutions > 0 {
		m.client.Verify = func(ctx context.Context) { bookAll(m.client.NewSender(ctx), gauges, hold) }
	}
}

// bookAll books every execution that the observers have shown. It may run beside a count, so it changes no gauge.
func bookAll(s *client.Sender, gauges []*gauge, hold time.Duration) {
	_ = s.Sleep(hold) // whoever sends next meets the error
	for _, g := range gauges {
		if reading, err := g.Read(s); err == nil {
			s.Ledger.BookAtLeast(int(math.Ceil(g.lessSetUps(reading.Value-g.start, s.SetUps()-g.setUpsAtStart))))
		}
	}
}

// An Act does something to the target, and returns its exchanges.
type Act func() ([]*history.Exchange, error)

// Measure counts what an act does, once. A count that is off may be the doing of other traffic.
func (m *Meter) Measure(s *client.Sender, act Act) (history.Effect, error) {
	since, setUpsBefore := s.Requests(), s.SetUps()
	before, err := m.Read(s)
	if err != nil {
		return nil, err
	}
	exchanges, err := act()
	if err != nil {
		return nil, err
	}
	effect, setUps := make(history.Effect, len(before)), s.SetUps()-setUpsBefore
	err = m.each(func(i int, g *gauge) error {
		count := g.due(s, exchanges, since)
		_, err := g.await(s, client.LongPause+4*g.lag, func(value float64) bool {
			return g.lessSetUps(value-before[i], setUps) >= count.Least
		})
		// Effects that were due have shown by now, and so have any others, but for those of the last moment.
		err = cmp.Or(err, s.Sleep(g.hold()))
		after, readErr := g.read(s)
		count.Moved = g.lessSetUps(after-before[i], setUps)
		effect[i] = count
		return cmp.Or(err, readErr)
	})
	if err == nil && effect.Exact() {
		s.Ledger.RefundUnexecuted(exchanges)
	}
	return append(effect, m.Doubts()...), err
}

func (g *gauge) due(s *client.Sender, exchanges []*history.Exchange, since int) history.Count {
	count := history.Count{Counter: g.Name(), Counted: true, Step: g.step}
	count.Least, count.Most = history.Due(exchanges, since, func(opener *history.Exchange) float64 {
		if opener.Request == s.Target.Slow {
			return g.steps(g.slowStep)
		}
		return 1
	})
	count.InRace = slices.ContainsFunc(exchanges, func(x *history.Exchange) bool { return x.Race != 0 && x.Contested })
	if slices.ContainsFunc(exchanges, (*history.Exchange).KeyExpired) {
		count.Doubt = "a key outlived its retention while it was being counted"
	}
	return count
}
