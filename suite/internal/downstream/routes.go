package downstream

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
)

const (
	// quietTime is how long no call must come before all of an execution's are taken to have come.
	quietTime = 1500 * time.Millisecond
	// longestLag is how long a downstream may wait for its first call, within MaxWait.
	longestLag = 10 * time.Second
	noMarker   = -1
)

// A Route is an operation of a downstream that executions call.
type Route struct {
	downstream *Downstream
	// marker is the kind by which its calls are told from other traffic, if they have one.
	marker int

	// Operation is its id, or its method and path.
	Operation string
	// PerExecution and PerSetup count the effects that each has on it. InRequest of the first come before the answer.
	PerExecution, PerSetup, InRequest int
	// Lag is how long after the answer its last call came.
	Lag time.Duration
	// Shared is set if others call it too, and their calls cannot be told from the suite's.
	Shared bool
}

func (r *Route) String() string { return r.Operation + " at " + r.downstream.address.Host }

// isMarked reports whether the suite's calls can be told from others by what they hold.
func (r *Route) isMarked() bool { return r.marker != noMarker }

func (r *Route) has(e *entry) bool {
	return e.Operation == r.Operation && (!r.isMarked() || e.marks[r.marker])
}

// Calls returns all that the route has got in this run.
func (r *Route) Calls(s *client.Sender) ([]history.DownstreamCall, error) {
	err := r.downstream.update(s)
	return callsOf(r.downstream.entries(r.has)), err
}

// effects returns a call for each effect that came after one id, up to another.
func (r *Route) effects(after, upTo int) []history.DownstreamCall {
	return history.Where(history.Effects(callsOf(r.downstream.entries(r.has))), func(c history.DownstreamCall) bool {
		return after < c.ID && c.ID <= upTo
	})
}

// Watch notes which calls come while one of the calibration's executions waits for its answer.
func (d *Downstream) Watch(s *client.Sender, execute func() error) error {
	if err := d.update(s); err != nil {
		return err
	}
	before := d.latest()
	err := cmp.Or(execute(), d.update(s))
	d.windows = append(d.windows, [2]int{before, d.latest()})
	return err
}

// AwaitQuiet waits for late calls. Other traffic may never let it be quiet.
func (d *Downstream) AwaitQuiet(s *client.Sender) error {
	began := time.Now()
	isCalled := func() bool { return len(d.entries(func(e *entry) bool { return e.TookEffect() })) >= len(d.windows) }
	if _, err := d.await(s, min(s.Target.Config.MaxWait, longestLag), isCalled); err != nil {
		return err
	}
	_, err := d.await(s, 3*quietTime, func() bool {
		return time.Since(began) > quietTime && len(d.entries(isRecent)) == 0
	})
	return err
}

func isRecent(e *entry) bool { return time.Since(e.seen) < quietTime && e.TookEffect() }

// A Lesson is what a downstream had seen when the calibration's executions were over.
type Lesson struct {
	downstream     *Downstream
	latest, setUps int
	// ended is the end of the last execution. No call of theirs came after quietFrom.
	ended, quietFrom time.Time
}

// Learn waits for the last calls of the executions that were watched. The last of those ended at a moment.
func (d *Downstream) Learn(s *client.Sender, ended time.Time) (Lesson, error) {
	err := d.AwaitQuiet(s)
	return Lesson{d, d.latest(), s.SetUps(), ended, time.Now().Add(-quietTime)}, err
}

// Routes returns those that were called in the lesson. If there is a set-up, it must have run once more since.
func (l Lesson) Routes() (routes []*Route) {
	d := l.downstream
	var operations []string
	for _, e := range d.entries(func(e *entry) bool { return e.TookEffect() && e.ID <= l.latest }) {
		if !slices.Contains(operations, e.Operation) {
			operations = append(operations, e.Operation)
			routes = append(routes, l.route(e.Operation))
		}
	}
	routes = history.Where(routes, func(r *Route) bool { return r.PerExecution > 0 })
	d.mu.Lock()
	defer d.mu.Unlock()
	d.journal.kinds = history.Where(d.journal.kinds, func(kind int) bool {
		return slices.ContainsFunc(routes, func(r *Route) bool { return r.marker == kind })
	})
	return routes
}

func (l Lesson) route(operation string) (r *Route) {
	d := l.downstream
	for _, marker := range append(slices.Clone(d.journal.kinds), noMarker) {
		r = &Route{downstream: d, Operation: operation, marker: marker}
		if l.setUps > 0 {
			r.PerSetup = len(r.effects(l.latest, math.MaxInt))
		}
		// Other traffic only adds, so the division may round down.
		if r.PerExecution = (len(r.effects(0, l.latest)) - l.setUps*r.PerSetup) / len(d.windows); r.PerExecution > 0 {
			break
		}
	}
	r.InRequest = r.PerExecution
	for _, window := range d.windows {
		r.InRequest = min(r.InRequest, len(r.effects(window[0], window[1])))
	}
	for _, e := range d.entries(func(e *entry) bool { return r.has(e) && e.ID <= l.latest }) {
		if e.ID > d.windows[len(d.windows)-1][1] {
			r.Lag = max(r.Lag, e.seen.Sub(l.ended))
		}
		r.Shared = r.Shared || !r.isMarked() && e.seen.After(l.quietFrom)
	}
	return r
}
