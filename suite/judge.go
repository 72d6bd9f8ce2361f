package suite

import (
	"context"
	"slices"
	"time"

	"github.com/idemspec/idemspec/spec"
)

// A judgement is a result, with what is needed to repeat it or to find its cause.
type judgement struct {
	Result
	symptoms  symptom
	disturbed bool
}

func (s *session) judge(ctx context.Context, c *check, isLastGo bool) judgement {
	began := time.Now()
	t := s.newTrial(ctx, s.level(c))
	end := t.attempt(func() {
		if reason := c.unmet(s.target); reason != "" {
			t.skip("%s", reason)
		}
		if s.baseline.end != nil {
			t.exchanges = s.baseline.exchanges
			t.undecided("%s", s.baseline.end.message)
		}
		c.run(t)
	})
	if doubt := t.attempt(func() { t.crossExamine(isLastGo) }); doubt != nil && doubt.status == Inconclusive {
		end, t.breaches = doubt, slices.DeleteFunc(t.breaches, t.mayBeIllness)
	}

	j := judgement{Result: s.resultOf(c)}
	j.Status, j.DurationMS = Pass, milliseconds(time.Since(began))
	for _, b := range t.breaches {
		if j.symptoms |= b.symptom; j.Status != Fail {
			j.Status = map[spec.Level]Status{spec.Required: Fail, spec.Advisory: Warn}[b.level]
		}
	}
	// A warning must not stand in for a required verdict that was never reached.
	if end != nil && (j.Status == Pass || j.Status == Warn && end.status == Inconclusive && j.Level == spec.Required) {
		j.Status, j.CausedBy, j.disturbed = end.status, end.causedBy, end.passing
		t.notes = []string{end.message}
	}
	s.explain(&j.Result, t)
	return j
}

// mayBeIllness reports a breach that a target in trouble would show too, whatever it does with keys.
func (t *trial) mayBeIllness(b breach) bool {
	return b.symptom == broke || b.symptom == wasRefused && !t.saysConflict(b.on) && !t.saysBusy(b.on)
}

// crossExamine ends the trial if its errors and refusals cannot be blamed on the key.
func (t *trial) crossExamine(isLastGo bool) {
	for _, b := range t.breaches {
		if b.symptom != broke || !b.on.brokeDown() {
			continue
		}
		if !isLastGo {
			t.disturbed("an error came while other checks loaded the target: %s", b.Got)
		}
		for try := 0; try < errorTries && b.on.race == 0; try++ {
			if !t.try(b.on.call).brokeDown() {
				t.undecided("the target breaks down now and then, whatever the request: %s", b.Got)
			}
		}
	}
	if slices.ContainsFunc(t.breaches, t.mayBeIllness) {
		t.execute(t.sample)
	}
}
