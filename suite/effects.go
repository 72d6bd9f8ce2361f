package suite

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/idemspec/idemspec/spec"
)

// An effect is what the counter says of some exchanges. The zero value says nothing.
type effect struct {
	// moved is how far the counter went, in executions; least and most are how far it should have.
	moved, least, most float64
	counted            bool
	// doubt says why the count cannot be trusted.
	doubt string
}

func (e effect) exact() bool   { return e.counted && e.least <= e.moved && e.moved <= e.most }
func (e effect) exceeds() bool { return e.counted && e.doubt == "" && e.moved > e.most }

// An act does something to the target, and returns its exchanges.
type act func() []*exchange

// measure counts what an act does. Nothing else may be running.
func (t *trial) measure(do act) effect {
	firstNumber := int(t.requests.Load())
	before := t.readCounter()
	exchanges := do()
	e := t.expectation(exchanges, firstNumber)
	t.awaitCounter(longPause+4*t.gauge.lag, func(value float64) bool { return t.gauge.steps(value-before) >= e.least })
	t.sleep(t.gauge.hold())
	e.moved, e.counted = t.gauge.steps(t.readCounter()-before), true
	if e.exact() {
		t.acquit(exchanges)
	}
	return e
}

// expectation says how far exchanges should move the counter: once for each key that they opened, and
// once more for each further execution that the answers show anyway.
func (t *trial) expectation(exchanges []*exchange, firstNumber int) (e effect) {
	byKey := map[*keyAccount][]*exchange{}
	for _, x := range exchanges {
		byKey[x.account] = append(byKey[x.account], x)
		if t.outlived(x) {
			e.doubt = "a key outlived its retention while it was being counted"
		}
	}
	for account, uses := range byKey {
		opener, weight := t.ledger.opener(account), 1.0
		if opener == nil {
			continue
		}
		if opener.request == t.slow {
			weight = t.gauge.steps(t.gauge.slowStep)
		}
		if opener.number <= firstNumber {
			e.most += weight * float64(max(len(t.distinct(append([]*exchange{opener}, uses...)))-1, 0))
			continue
		}
		e.most += weight * float64(max(len(t.distinct(uses)), 1))
		if slices.ContainsFunc(uses, (*exchange).succeeded) {
			e.least += weight
		}
	}
	return e
}

const (
	// excessesToBelieve is how often an excess must repeat, each time between quiet controls.
	excessesToBelieve = 3
	isolationTries    = 5
	// lastControl is the least length of the control that comes before an excess is believed.
	lastControl = 2 * time.Second
)

// isolate repeats an act on its own, to tell an excess of its making from other traffic.
func (t *trial) isolate(do act) (e effect) {
	var acting time.Duration
	hidden := 0.0
	t.control(2 * t.gauge.hold())
	for try := 1; try <= isolationTries; try++ {
		began := time.Now()
		if e = t.measure(do); e.exact() || e.doubt != "" {
			return e
		}
		if e.moved < e.least {
			e.doubt = fmt.Sprintf("the counter showed only %s of %s executions; it must follow each, and a list must not end at a page", number(e.moved), number(e.least))
			return e
		}
		window := time.Since(began)
		if acting, hidden = acting+window, hidden+e.moved-e.most; try == excessesToBelieve {
			// Rare traffic can dodge short controls by chance, but not one far longer than all the acts.
			window = max(3*acting, lastControl)
		}
		if t.control(window); try == excessesToBelieve && !t.gauge.noisy {
			t.bookHidden(int(math.Ceil(hidden)))
			return e
		}
	}
	e.doubt = "other traffic moves the counter; use an account of the suite's own"
	return e
}

// control watches the counter while the suite does nothing. Once it has moved, no excess can be believed.
func (t *trial) control(window time.Duration) {
	if !t.gauge.noisy {
		before := t.readCounter()
		t.sleep(window)
		t.gauge.noisy = t.readCounter() != before
	}
}

// count measures an act, and isolates it if the counter is off.
func (t *trial) count(do act) effect {
	if e := t.measure(do); e.exact() {
		return e
	}
	return t.isolate(do)
}

// tally runs the counted ones of some experiments, all at once. If the counter then stands where it
// should, that clears them all; only otherwise is each repeated alone.
func (s *session) tally(ctx context.Context, experiments []*experiment) {
	var due []*experiment
	for _, e := range experiments {
		if s.counts() && e.counted && e.unmet(s.target) == "" && !s.history(e).tallied {
			s.history(e).tallied, due = true, append(due, e)
			for _, earlier := range e.after {
				s.perform(ctx, earlier)
			}
		}
	}
	if len(due) == 0 {
		return
	}
	total := s.guarded(ctx, func(t *trial) effect {
		return t.measure(func() []*exchange { return s.performTogether(ctx, due) })
	})
	for _, e := range due {
		h := s.perform(ctx, e)
		switch h.effect = total; {
		case total.exact() || h.end != nil:
		case !s.counts():
			h.effect = effect{doubt: s.gauge.doubt}
		case slices.ContainsFunc(h.episodes, s.showsFault):
			h.effect = effect{} // the answers tell already, and a repeat would only do more harm
		default:
			h.effect = s.guarded(ctx, func(t *trial) effect { return t.isolate(t.repeat(e)) })
			if h.effect.counted {
				s.gauge.doubt = h.effect.doubt
			}
		}
	}
}

func (s *session) performTogether(ctx context.Context, experiments []*experiment) (exchanges []*exchange) {
	var all sync.WaitGroup
	for _, e := range experiments {
		all.Go(func() { s.perform(ctx, e) })
	}
	all.Wait()
	for _, e := range experiments {
		exchanges = append(exchanges, s.history(e).exchanges...)
	}
	return exchanges
}

func (s *session) showsFault(e episode) bool {
	return len(s.distinct(e.all())) > 1 || e.last != nil && !e.last.succeeded()
}

// repeat returns an act that runs an experiment anew.
func (t *trial) repeat(e *experiment) act {
	return func() []*exchange {
		t.exchanges, t.repeating = nil, true
		e.run(t)
		return t.exchanges
	}
}

// guarded runs a count in a trial of its own, and turns an early end into doubt.
func (s *session) guarded(ctx context.Context, count func(*trial) effect) (e effect) {
	t := s.newTrial(ctx, spec.Required)
	if end := t.attempt(func() { e = count(t) }); end != nil {
		return effect{doubt: end.message}
	}
	return e
}

// effectOf returns what the counter said of an experiment.
func (t *trial) effectOf(e *experiment) effect {
	h := t.history(e)
	if t.counter != nil && !h.tallied {
		return effect{doubt: t.gauge.doubt}
	}
	return h.effect
}

// rely judges a count on which the whole check rests.
func (t *trial) rely(e effect) {
	t.Expect(e).To(t.haveNoExcess())
	if !e.exact() {
		t.proceed()
		t.undecided("%s", cmp.Or(e.doubt, "the counter gave no result"))
	}
}

// corroborate judges a count beside the answers' own evidence, or in its place if they have none.
func (t *trial) corroborate(e effect) {
	if len(t.witness) == 0 {
		t.rely(e)
	}
	t.Expect(e).To(t.haveNoExcess())
	if e.doubt != "" {
		t.note("judged by the answers alone: %s", e.doubt)
	}
}
