package suite

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

const (
	// settlingTime comes before the first retry, so that a late save is not taken for no save at all.
	settlingTime = 150 * time.Millisecond
	// baselineRetries are sent on as many connections, to meet more than one process.
	baselineRetries = 10
	// ignoredRetries is how many must execute in a row before the key is taken to be ignored.
	ignoredRetries = 2
)

// A baseline is a session's first few requests: two keys, and retries of the first. It finds the witness,
// and whether there is any point in going on.
type baseline struct {
	first, second *exchange
	retries       []*exchange
	// replay is the first retry that got the first's result.
	replay *exchange
	// merged says how the two keys were seen to share an execution, if they were.
	merged string
	// effect is what the counter said of a retry.
	effect    effect
	exchanges []*exchange
	end       *ending
}

// timing is how long the request takes that is used to catch the target at work.
type timing struct {
	// whole is from request to answer, and work is the part of that which a replay does not need.
	whole, work time.Duration
	// refusal is the answer to a slow sample that did not succeed.
	refusal *exchange
}

// begin takes the baseline, once.
func (s *session) begin(ctx context.Context) {
	s.began.Do(func() {
		s.loopback.serve()
		t := s.newTrial(ctx, spec.Required)
		s.baseline.end = t.attempt(t.takeBaseline)
		s.baseline.exchanges = t.exchanges
	})
}

func (t *trial) takeBaseline() {
	b := &t.baseline
	movements := []float64{
		t.weigh(func() { b.first = t.open("the sample") }),
		t.weigh(func() { b.second = t.open("the sample, under a second key,") }),
	}
	if t.counter != nil {
		if movements[0] != movements[1] {
			movements = append(movements, t.weigh(func() { t.open("the sample") }))
		}
		t.gauge.calibrate(movements)
	}
	t.timing.whole = min(b.first.FirstByte.Sub(b.first.Sent), b.second.FirstByte.Sub(b.second.Sent))
	t.sleep(settlingTime - time.Since(b.first.Done))

	t.findWitness()
	if b.merged = t.mergedKeys(movements); b.merged != "" {
		t.stopFor("key.distinct")
		return
	}
	if len(t.witness) == 0 && (b.first.MediaType() == "text/html" || b.first.Status/100 == 3) {
		t.giveUp("the sample got %s, which is no result; check the URL and the credentials", t.describe(b.first))
	}
	t.retryBaseline()
	t.sharedKeys[forReplays].first, t.sharedKeys[forConflicts].first = b.first, b.second
	if t.halted.Load() == nil {
		t.timeWork()
	}
}

// open executes the sample under a new key. A target that will not do that cannot be checked.
func (t *trial) open(what string) *exchange {
	c := t.fresh(t.sample)
	x := t.try(c)
	if x.deferred() {
		x = t.settleOn(c, (*exchange).succeeded)
	}
	if !x.answered() {
		t.proceed()
		t.giveUp("%s got %s", what, t.describe(x))
	}
	t.requireAdmission(x)
	if !x.succeeded() {
		hint := ""
		if t.baseline.first != nil && x.refused() {
			hint = "; if a value must differ for each execution, write {{unique}} in its place"
		}
		t.giveUp("%s was not accepted: %s%s", what, t.describe(x), hint)
	}
	return x
}

// findWitness sends the first retry, and learns where answers name their execution.
func (t *trial) findWitness() {
	b := &t.baseline
	retry := t.settleOn(b.first.retry(), (*exchange).succeeded)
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
	b.first, b.second, retry = final, t.settle(b.second.retry()), t.settle(ticket.retry())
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

// retryBaseline goes on retrying the first key, and stops the run if that is useless or costly.
func (t *trial) retryBaseline() {
	b := &t.baseline
	retry := func() []*exchange {
		b.retries = append(b.retries, t.settle(b.first.retry()))
		return b.retries[len(b.retries)-1:]
	}
	executions := func() int { return len(t.distinct(append([]*exchange{b.first}, b.retries...))) }
	if !b.retries[0].succeeded() {
		t.open("the sample") // the retry is to blame only if a new key still works
		t.stopFor("replay.answered")
		return
	}
	for executions() > len(b.retries) && len(b.retries) <= ignoredRetries {
		retry()
	}
	if executions() > ignoredRetries+1 {
		t.stopFor("replay.executes-once")
		return
	}
	b.replay = b.retries[0]
	if t.counts() {
		t.quiet(t.gauge.lag) // what the retries so far may have done is not this count's business
		b.effect = t.count(retry)
		t.gauge.doubt, t.retriesAreFree = b.effect.doubt, b.effect.exact()
	}
	switch {
	case b.effect.exceeds() && len(t.witness) == 0:
		t.stopFor("replay.executes-once")
	case b.effect.exceeds():
		t.stopFor("replay.no-hidden-effect")
	case len(t.witness) > 0 && t.relate(b.first, b.replay) == witness.Unknown:
		t.stopFor(t.keeperOfIdentity())
	case len(t.witness) > 0 || t.retriesAreFree:
		t.acquitRetries()
		for seen := executions(); len(b.retries) < baselineRetries && executions() == seen; {
			retry()
		}
	}
	if i := slices.IndexFunc(b.retries, func(x *exchange) bool { return t.relate(b.first, x) != different }); i >= 0 {
		b.replay = b.retries[i]
	} else {
		b.replay = nil
	}
}

func (t *trial) acquitRetries() {
	if t.retriesAreFree {
		t.acquit(t.baseline.retries)
	}
}

// keeperOfIdentity names the check that fails when a replay has lost what names its execution.
func (t *trial) keeperOfIdentity() string {
	switch name, inHeader := t.witness[0].Header(); {
	case !inHeader:
		return "replay.body"
	case name == "Location":
		return "replay.location"
	}
	return "replay.names-execution"
}

// stopFor spares the target a run whose other results would all follow from one failure.
func (t *trial) stopFor(id string) {
	if t.selects(id) {
		t.halt(t.blockage(id))
	}
}

// timeWork measures the slow sample, or else the main one.
func (t *trial) timeWork() {
	if t.slow != nil && t.needsTiming() {
		var x *exchange
		t.gauge.slowStep = t.weigh(func() { x = t.start(t.fresh(t.slow)) })
		if t.timing.whole = x.FirstByte.Sub(t.ledger.opener(x.account).Sent); !x.succeeded() {
			t.timing.refusal = x
		}
	}
	replayTime := t.timing.whole
	for _, retry := range t.baseline.retries {
		replayTime = min(replayTime, retry.FirstByte.Sub(retry.Sent))
	}
	t.timing.work = t.timing.whole - max(replayTime, 0)
}

// replayPair returns the baseline's first answer and its replay.
func (t *trial) replayPair() (first, replay *exchange) {
	b := &t.baseline
	t.exchanges = append(t.exchanges, b.exchanges...)
	switch {
	case b.merged != "":
		t.blockedBy("key.distinct")
	case !b.retries[0].succeeded():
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
