package effects

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/downstream"
	"github.com/idemspec/idemspec/suite/internal/history"
)

// A Meter counts with all of a target's observers. While it counts, nothing else may send to the target.
type Meter struct {
	client *client.Client
	// gauges starts with those of so many counters. Calibration adds those of the downstreams.
	gauges   []*gauge
	counters int

	downstreams   []*downstream.Downstream
	lastExecution time.Time
	notes         []string
}

// NewMeter returns a meter for the observers that the client's target names. There may be none.
func NewMeter(c *client.Client) *Meter {
	m := &Meter{client: c}
	for _, observer := range observersOf(c.Target) {
		m.gauges = append(m.gauges, &gauge{Observer: observer})
	}
	m.counters = len(m.gauges)
	for _, address := range c.Target.Downstreams {
		m.downstreams = append(m.downstreams, downstream.New(address))
	}
	return m
}

// Connect reads every observer once, so that nothing is executed if one cannot be read.
func (m *Meter) Connect(s *client.Sender) error {
	_, err := m.Read(s)
	return cmp.Or(err, m.eachDownstream(func(_ int, d *downstream.Downstream) error { return d.Connect(s) }))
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
		if _, isRoute := g.Observer.(routeObserver); isRoute {
			observers = append(observers, "the calls of "+g.Name())
		} else if g.step != 0 {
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

// readSettled reads each usable observer, once all that was sent so far has shown.
func (m *Meter) readSettled(s *client.Sender) ([]Reading, error) {
	if err := m.each(func(_ int, g *gauge) error { return g.settle(s) }); err != nil {
		return nil, err
	}
	return m.Read(s)
}

// Read reads each usable observer.
func (m *Meter) Read(s *client.Sender) (readings []Reading, err error) {
	readings = make([]Reading, len(m.usable()))
	err = m.each(func(i int, g *gauge) error {
		_, err := g.read(s)
		readings[i] = g.latest
		return err
	})
	return readings, err
}

// each runs a function for the usable gauges side by side, so that their lags do not add up.
func (m *Meter) each(do func(i int, g *gauge) error) error {
	var group errgroup.Group
	for i, g := range m.usable() {
		group.Go(func() error { return do(i, g) })
	}
	return group.Wait()
}

// An Act does something to the target, and returns its exchanges.
type Act func() ([]*history.Exchange, error)

// Measure counts what an act does, once. A count that is off may be the doing of other traffic.
func (m *Meter) Measure(s *client.Sender, act Act) (history.Effect, error) {
	return m.measure(s, act, true)
}

// measure is told whether each key that succeeds must show, which it need not if the act breaks the target's calls.
func (m *Meter) measure(s *client.Sender, act Act, mustShow bool) (history.Effect, error) {
	since, setUpsBefore := s.Requests(), s.SetUps()
	before, err := m.readSettled(s)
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
		if !mustShow {
			count.Least = 0
		}
		moved := func(value float64) float64 { return g.lessSetUps(value-before[i].Value, setUps) }
		_, err := g.await(s, g.patience(s), func(value float64) bool { return moved(value) >= count.Least })
		// Effects that were due have shown by now, and so have any others, but for those of the last moment.
		err = cmp.Or(err, s.Sleep(g.hold()))
		after, readErr := g.read(s)
		count.Moved, count.Calls, count.Exchanges = moved(after), g.callsSince(before[i]), exchanges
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

// AwaitMovement waits until the first observer moves, or the time is up.
func (m *Meter) AwaitMovement(s *client.Sender, limit time.Duration) error {
	g := m.usable()[0]
	before, err := g.read(s)
	if err == nil {
		_, err = g.await(s, limit, func(value float64) bool { return value != before })
	}
	return err
}
