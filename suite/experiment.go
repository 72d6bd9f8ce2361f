package suite

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

// An experiment records a history that several checks judge, so that the target executes it once.
type experiment struct {
	footprint
	// after lists the experiments whose histories this one builds on.
	after []*experiment
	// counted experiments execute only the main or the slow sample, so a counter can tell their excess.
	counted bool
	run     func(*trial) []episode
}

// An episode is the life of one key: a first answer, what was tried against it, and a last retry.
// Any of them may be missing.
type episode struct {
	label  string
	first  *exchange
	others []*exchange
	last   *exchange
	change payload.Change
}

func (e episode) all() []*exchange {
	all := slices.Clone(e.others)
	if e.first != nil && !slices.Contains(all, e.first) {
		all = slices.Insert(all, 0, e.first)
	}
	if e.last != nil {
		all = append(all, e.last)
	}
	return all
}

// A history is what came of an experiment.
type history struct {
	once      sync.Once
	episodes  []episode
	exchanges []*exchange
	notes     []string
	end       *ending
	// tallied is set once the experiment has had its turn with the counter, and effect is the result.
	tallied bool
	effect  effect
	// repeated is set for the second go, which is the last.
	repeated bool
}

func (s *session) history(e *experiment) *history {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.histories[e] == nil {
		s.histories[e] = &history{}
	}
	return s.histories[e]
}

// perform runs an experiment, unless that has been done.
func (s *session) perform(ctx context.Context, e *experiment) *history {
	h := s.history(e)
	h.once.Do(func() {
		t := s.newTrial(ctx, spec.Required)
		h.end = t.attempt(func() {
			if reason := e.unmet(s.target); reason != "" {
				t.skip("%s", reason)
			}
			h.episodes = e.run(t)
		})
		h.exchanges, h.notes = t.exchanges, t.notes
	})
	return h
}

// forgetDisturbed lets the experiments that were spoilt be run once more.
func (s *session) forgetDisturbed(experiments []*experiment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range experiments {
		spoilt := func(x *exchange) bool { return s.outlived(x) || x.brokeDown() }
		if h := s.histories[e]; h != nil && !h.repeated && (h.end != nil && h.end.passing || slices.ContainsFunc(h.exchanges, spoilt)) {
			s.histories[e] = &history{repeated: true}
		}
	}
}

// observe returns an experiment's episodes, or ends the trial as the experiment ended.
func (t *trial) observe(e *experiment) []episode {
	h := t.perform(t.ctx, e)
	t.exchanges = append(t.exchanges, h.exchanges...)
	if h.end != nil {
		panic(h.end)
	}
	for _, note := range h.notes {
		t.note("%s", note)
	}
	return h.episodes
}

// glance is like observe, for a check that can do without the experiment.
func (t *trial) glance(e *experiment) []episode {
	h := t.perform(t.ctx, e)
	t.exchanges = append(t.exchanges, h.exchanges...)
	return h.episodes
}

func labelled(episodes []episode, label string) (episode, bool) {
	i := slices.IndexFunc(episodes, func(e episode) bool { return e.label == label })
	if i < 0 {
		return episode{}, false
	}
	return episodes[i], true
}

// sideBySide records several episodes at the same time, each in a trial of its own.
func (t *trial) sideBySide(n int, record func(t *trial, i int) episode) []episode {
	episodes, trials, ends := make([]episode, n), make([]*trial, n), make([]*ending, n)
	var all sync.WaitGroup
	for i := range n {
		trials[i] = t.newTrial(t.ctx, t.level)
		all.Go(func() { ends[i] = trials[i].attempt(func() { episodes[i] = record(trials[i], i) }) })
	}
	all.Wait()
	for _, side := range trials {
		t.exchanges = append(t.exchanges, side.exchanges...)
	}
	if end := cmp.Or(ends...); end != nil {
		panic(end)
	}
	return episodes
}
