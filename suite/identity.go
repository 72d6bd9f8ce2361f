package suite

import (
	"slices"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

const (
	same      = witness.Same
	different = witness.Different
)

// identification is how a session tells executions apart. The baseline sets it, before anything overlaps.
type identification struct {
	witness witness.Witness
	// acceptedIsFinal is set if 202 is all that the target ever answers.
	acceptedIsFinal bool
	// A 202 may name a ticket and not the work. These say that the ids in two of them can be compared, and
	// that the id in one can be compared with that in the final answer.
	acceptedNamesWork, acceptedMatchesFinal bool
	// retriesAreFree is set once a counter has shown that a retry executes nothing.
	retriesAreFree bool
}

// pending reports an answer which only says that the work goes on.
func (id *identification) pending(x *exchange) bool { return x.accepted() && !id.acceptedIsFinal }

// relate says whether two successes came from one execution. An answer that was cut may still have named its own.
func (id *identification) relate(a, b *exchange) witness.Relation {
	if a.Status >= 400 || b.Status >= 400 {
		return witness.Unknown
	}
	relation := a.marks.Compare(b.marks)
	if relation != different {
		return relation
	}
	switch {
	case a.marks[0].Place == spec.BodyIdentity && (a.Digest == b.Digest || witness.Mangled(a.Body, b.Body) || witness.Mangled(b.Body, a.Body)):
		return same
	case a.accepted() != b.accepted() && (!id.acceptedMatchesFinal || a.marks[0].Place != b.marks[0].Place),
		a.accepted() && b.accepted() && !id.acceptedNamesWork:
		return witness.Unknown
	}
	return different
}

// distinct returns one exchange for each execution that the answers show.
func (id *identification) distinct(exchanges []*exchange) (found []*exchange) {
	for _, x := range exchanges {
		isNew := !slices.ContainsFunc(found, func(earlier *exchange) bool { return id.relate(earlier, x) != different })
		if isNew && len(x.marks) > 0 && x.Status < 400 && (!x.accepted() || id.acceptedNamesWork) {
			found = append(found, x)
		}
	}
	return found
}

// replayPair returns the baseline's first answer and its replay.
func (t *trial) replayPair() (first, replay *exchange) {
	b := &t.baseline
	t.exchanges = append(t.exchanges, b.exchanges...)
	switch {
	case b.merged != "":
		t.blockedBy("key.distinct")
	case !b.isAnswered(b.retries[0]):
		t.blockedBy("replay.answered")
	case b.replay == nil || len(t.witness) == 0 && b.effect.exceeds():
		t.blockedBy("replay.executes-once")
	case len(t.witness) == 0 && !b.effect.exact():
		t.undecided("%s", t.noWitness())
	}
	return b.first, b.replay
}

func (t *trial) noWitness() string {
	if t.gauge.doubt != "" {
		return "the answers do not tell executions apart, and " + t.gauge.doubt
	}
	return "the answers do not tell executions apart; give --identity or --counter"
}

// requireWitness ends a trial that could not see a second execution, in the answers or on a counter.
func (t *trial) requireWitness() {
	if t.proceed(); len(t.witness) == 0 && !t.counts() {
		t.undecided("%s", t.noWitness())
	}
}

// requireIdentity ends a trial that needs answers which name their execution.
func (t *trial) requireIdentity() {
	if t.requireWitness(); len(t.witness) == 0 {
		t.skip("the answers do not name their execution; needs --identity")
	}
}
