package effects

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/downstream"
	"github.com/idemspec/idemspec/suite/internal/history"
)

// Learn runs a function that executes the main sample once, and notes how far that moves each observer.
func (m *Meter) Learn(s *client.Sender, execute func() error) error {
	return m.follow(s, m.watchDownstreams(s, execute), func(g *gauge, before, movement float64) {
		if g.movements = append(g.movements, movement); len(g.movements) == 1 {
			g.start, g.setUpsAtStart = before, s.SetUps()
		}
	})
}

// LearnSlow is like Learn, for the slow sample.
func (m *Meter) LearnSlow(s *client.Sender, execute func() error) error {
	return m.follow(s, execute, func(g *gauge, _, movement float64) { g.slowStep = movement })
}

// learnSetup makes a parent that no key uses, and notes how far that moves each observer.
func (m *Meter) learnSetup(s *client.Sender) error {
	if !s.Target.HasCounter() || !s.Target.HasSetup() {
		return nil
	}
	before, err := m.Read(s)
	if err = cmp.Or(err, m.SetUp(s, s.NewCall(s.Target.Sample))); err != nil {
		return err
	}
	if err := m.eachDownstream(func(_ int, d *downstream.Downstream) error { return d.AwaitQuiet(s) }); err != nil {
		return err
	}
	return m.each(func(i int, g *gauge) error {
		after, err := g.read(s)
		g.setupStep = after - before[i].Value
		return err
	})
}

// SetUp makes a call's parent, and waits until that has shown.
func (m *Meter) SetUp(s *client.Sender, call history.Call) error {
	if !s.Target.HasSetup() {
		return nil
	}
	before, err := m.Read(s)
	if err = cmp.Or(err, s.SetUp(call)); err != nil {
		return err
	}
	return m.each(func(i int, g *gauge) (err error) {
		if g.setupStep == 0 {
			return s.Sleep(g.hold())
		}
		_, err = g.await(s, g.hold(), func(value float64) bool { return (value-before[i].Value)/g.setupStep >= 1 })
		return err
	})
}

func (m *Meter) follow(s *client.Sender, execute func() error, note func(g *gauge, before, movement float64)) error {
	before, err := m.readSettled(s)
	if err == nil {
		err = execute()
	}
	if err != nil {
		return err
	}
	return m.each(func(i int, g *gauge) error {
		movement, err := g.follow(s, before[i].Value)
		note(g, before[i].Value, movement)
		return err
	})
}

// Uneven reports whether the first two executions moved an observer differently.
func (m *Meter) Uneven() bool {
	return slices.ContainsFunc(m.gauges, func(g *gauge) bool { return g.movements[0] != g.movements[1] })
}

// MovedOnlyOnce reports whether every observer showed the first of three executions, and neither of the others.
func (m *Meter) MovedOnlyOnce() bool {
	return m.counters > 0 && !slices.ContainsFunc(m.gauges[:m.counters], func(g *gauge) bool {
		return len(g.movements) < 3 || g.movements[0] == 0 || g.movements[1] != 0 || g.movements[2] != 0
	})
}

// Calibrate ends the learning. If the user set a cap on executions, it then holds for hidden ones too.
func (m *Meter) Calibrate(s *client.Sender) error {
	for _, g := range m.gauges {
		g.calibrate()
	}
	lessons := make([]downstream.Lesson, len(m.downstreams))
	err := m.eachDownstream(func(i int, d *downstream.Downstream) (err error) {
		lessons[i], err = d.Learn(s, m.lastExecution)
		return err
	})
	if err = cmp.Or(err, m.learnSetup(s)); err != nil {
		return err
	}
	for i, lesson := range lessons {
		if err := m.addRoutes(s, m.downstreams[i], lesson.Routes()); err != nil {
			return err
		}
	}
	if gauges, hold := m.usable(), m.Hold(); len(gauges) > 0 && m.client.Target.Config.MaxExecutions > 0 {
		m.client.Verify = func(ctx context.Context) { bookAll(m.client.NewSender(ctx), gauges, hold) }
	}
	return nil
}

// bookAll books every execution that the observers have shown. It may run beside a count, so it changes no gauge.
func bookAll(s *client.Sender, gauges []*gauge, hold time.Duration) {
	_ = s.Sleep(hold) // whoever sends next meets the error
	for _, g := range gauges {
		if reading, err := g.Read(s); err == nil {
			s.Ledger.BookCounted(int(math.Ceil(g.lessSetUps(reading.Value-g.start, s.SetUps()-g.setUpsAtStart))))
		}
	}
}
