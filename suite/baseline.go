package suite

import (
	"context"
	"slices"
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

// isAnswered reports whether a retry got as much as the first request did.
func (b *baseline) isAnswered(retry *exchange) bool {
	return retry.succeeded() && (b.first.accepted() || !retry.accepted())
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

// retryBaseline goes on retrying the first key, and stops the run if that is useless or costly.
func (t *trial) retryBaseline() {
	b := &t.baseline
	retry := func() []*exchange {
		b.retries = append(b.retries, t.settle(b.first.retry()))
		return b.retries[len(b.retries)-1:]
	}
	executions := func() int { return len(t.distinct(append([]*exchange{b.first}, b.retries...))) }
	if !b.isAnswered(b.retries[0]) {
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
	if t.counts() {
		t.sleep(t.gauge.lag) // what the retries so far may have done is not this count's business
		b.effect = t.count(retry)
		t.gauge.doubt, t.retriesAreFree = b.effect.doubt, b.effect.exact()
	}
	switch {
	case b.effect.exceeds() && len(t.witness) == 0:
		t.stopFor("replay.executes-once")
	case b.effect.exceeds():
		t.stopFor("replay.no-hidden-effect")
	case len(t.witness) > 0 && t.relate(b.first, b.retries[0]) == witness.Unknown:
		t.stopFor(t.keeperOfIdentity())
	case len(t.witness) > 0 || t.retriesAreFree:
		if t.retriesAreFree {
			t.acquit(b.retries)
		}
		for seen := executions(); len(b.retries) < baselineRetries && executions() == seen; {
			retry()
		}
	}
	if i := slices.IndexFunc(b.retries, func(x *exchange) bool { return t.relate(b.first, x) != different }); i >= 0 {
		b.replay = b.retries[i]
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
