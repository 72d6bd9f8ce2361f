package suite

import (
	"slices"
	"strings"

	"github.com/idemspec/idemspec/suite/internal/witness"
)

// findWitness sends the first retry, and learns where answers name their execution.
func (t *trial) findWitness() {
	b := &t.baseline
	retry := t.settleOn(b.first.retry(), b.isAnswered)
	t.identify(b.first, b.second, retry)
	if b.first.accepted() && retry.succeeded() && t.relate(b.first, retry) != different {
		retry = t.followAccepted(retry)
	}
	b.retries = []*exchange{retry}
	if t.given.Identity != "" && len(witness.Witness{t.contract.Identity}.Read(b.first.Response)) == 0 {
		t.giveUp("--identity %s is not in the answer: %s", t.contract.Identity, t.excerpt(b.first.Response, 200))
	}
}

func (t *trial) identify(first, second, retry *exchange) {
	declared := witness.Witness{t.contract.Identity}
	isDeclared := t.contract.Identity != "" && len(declared.Read(first.Response)) > 0
	if t.witness = witness.Infer(first.Response, second.Response, retry.Response, first.echoes()); isDeclared {
		t.witness = unique(slices.Concat(declared, t.witness))
	}
	t.acceptedMatchesFinal = isDeclared
	t.acceptedNamesWork = isDeclared || first.accepted()
	for _, x := range t.exchanges {
		x.marks = t.witness.Read(x.Response)
		t.redactor.Allow(x.marks.IDs()...)
	}
	t.acquit(slices.DeleteFunc(slices.Clone(t.exchanges), func(x *exchange) bool { return x == first || t.relate(first, x) != same }))
}

// followAccepted polls an API that answered 202, to learn whether another answer follows, and how that
// names the work. It returns a retry that is of one kind with the baseline's first answer.
func (t *trial) followAccepted(retry *exchange) *exchange {
	b := &t.baseline
	ticket, final := b.first, retry
	if final.accepted() {
		final = t.settle(ticket.retry())
	}
	if !final.succeeded() || final.accepted() {
		t.acceptedIsFinal = final.accepted()
		return final
	}
	ticketMarks := ticket.marks
	b.first, b.second, retry = final, t.seeThrough(b.second), t.settle(ticket.retry())
	t.identify(b.first, b.second, retry)
	t.acceptedMatchesFinal = t.acceptedMatchesFinal || ticket.marks.Compare(final.marks) == same
	if !t.acceptedMatchesFinal {
		// Tickets have a place of their own, in which two of them can still be compared.
		for _, mark := range ticketMarks {
			t.witness = append(t.witness, mark.Place)
		}
	}
	t.acceptedNamesWork = len(ticketMarks) > 0
	return retry
}

// mergedKeys says how the two keys were seen to share an execution, or returns "".
func (t *trial) mergedKeys(movements []float64) string {
	first, second := t.baseline.first, t.baseline.second
	switch {
	case t.relate(first, second) == different:
		return ""
	case t.relate(first, second) == same:
		return "both keys got execution " + first.marks.String()
	case t.markedReplay(t.ledger.opener(second.account)):
		return "the answer to the second key is marked as a replay"
	case len(movements) == 3 && movements[0] != 0 && movements[1] == 0 && movements[2] == 0:
		return "the first key moved the counter, and the next two did not"
	case t.counts():
		return ""
	}
	// An id that two keys share and another request does not is that of the request's content.
	likely, changes := witness.Likely(first.Response), t.mainChanges()
	id := likely.Read(first.Response)
	if id.Compare(likely.Read(second.Response)) != same || len(changes) == 0 || strings.Contains(string(first.outgoing.Body), id.String()) {
		return ""
	}
	if other := t.start(t.fresh(changes[0][0].Request)); other.succeeded() && id.Compare(likely.Read(other.Response)) == different {
		return "both keys got " + id.String() + ", and only another request got another"
	}
	return ""
}
