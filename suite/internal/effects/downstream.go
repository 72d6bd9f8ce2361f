package effects

import (
	"cmp"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/downstream"
	"github.com/idemspec/idemspec/suite/internal/history"
)

// leastLateLag is assumed of any call that comes after the answer. A queue is polled, so a few tell little.
const leastLateLag = 250 * time.Millisecond

// A routeObserver counts the effects of one kind of call to a downstream.
type routeObserver struct{ route *downstream.Route }

func (o routeObserver) Name() string { return o.route.String() }

func (o routeObserver) Read(s *client.Sender) (Reading, error) {
	calls, err := o.route.Calls(s)
	return Reading{Value: float64(len(history.Effects(calls))), Calls: calls}, err
}

// watchDownstreams has every downstream watch an execution.
func (m *Meter) watchDownstreams(s *client.Sender, execute func() error) func() error {
	watched := func() error {
		defer func() { m.lastExecution = time.Now() }()
		return execute()
	}
	for _, d := range m.downstreams {
		inner := watched
		watched = func() error { return d.Watch(s, inner) }
	}
	return watched
}

func (m *Meter) eachDownstream(do func(i int, d *downstream.Downstream) error) error {
	var group errgroup.Group
	for i, d := range m.downstreams {
		group.Go(func() error { return do(i, d) })
	}
	return group.Wait()
}

// addRoutes adds a gauge for each kind of call that the calibration's executions made.
func (m *Meter) addRoutes(s *client.Sender, d *downstream.Downstream, routes []*downstream.Route) error {
	const sharedCure = "; give the suite a downstream of its own, or write {{unique}} in a field that reaches it"
	before := len(m.gauges)
	for _, route := range routes {
		g := &gauge{
			Observer: routeObserver{route}, step: float64(route.PerExecution), setupStep: float64(route.PerSetup),
			lag: route.Lag,
		}
		if route.InRequest < route.PerExecution {
			g.lag = max(g.lag, leastLateLag)
		}
		if route.Shared && route.InRequest == 0 && len(routes) > 1 {
			m.notes = append(m.notes, "others call "+g.Name()+", so it was not counted")
			continue
		}
		if route.Shared {
			g.doubt = "other traffic calls " + g.Name() + sharedCure
		}
		if _, err := g.read(s); err != nil {
			return err
		}
		g.start, g.setUpsAtStart = g.latest.Value-g.step*float64(s.Ledger.Executions()), s.SetUps()
		m.gauges = append(m.gauges, g)
	}
	if len(m.gauges) == before {
		doubt := fmt.Sprintf("%s got no new call from each execution; point the target's provider or webhooks at it", d)
		m.gauges = append(m.gauges, &gauge{Observer: funcCounter{}, doubt: doubt})
	}
	return nil
}

// DownstreamCalls lists those that one execution makes, and says why any cannot be broken safely.
func (m *Meter) DownstreamCalls() (calls []downstream.Call, doubt string) {
	for _, g := range m.gauges[m.counters:] {
		if doubt = cmp.Or(doubt, g.doubt); g.doubt != "" {
			continue
		}
		route := g.Observer.(routeObserver).route
		for i := range route.PerExecution {
			calls = append(calls, downstream.Call{Route: route, Index: i})
		}
	}
	return calls, doubt
}

// Notes tell of calls that were not counted.
func (m *Meter) Notes() []string { return m.notes }
