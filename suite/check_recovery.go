package suite

import (
	"slices"
	"time"

	"github.com/idemspec/idemspec/suite/internal/wire"
)

var recoveryChecks = []*check{
	recoveryCutWork, recoveryCutResponse, recoverySettles, recoveryCutUpload, recoveryAnyConnection, recoveryReplica, recoveryRestart,
}

// cutAndRetry breaks a request's connection, and retries at once, as a client would.
func (t *trial) cutAndRetry(c call, cut wire.Cut) episode {
	c.cut = cut
	if !cut.Reset {
		c.patience = 2*t.timing.whole + longPause // a server need not answer a client that has gone
	}
	first := t.try(c)
	if !first.Connected {
		t.unanswered(first)
	}
	return episode{label: cut.String(), first: first, last: t.settle(c.retry())}
}

// cutsInWork are made early and late, since a server may commit at any moment between. A FIN comes first,
// for a quick run: it leaves the answer readable.
var cutsInWork = []struct {
	moment float64
	reset  bool
}{{0.3, false}, {0.7, true}, {0.15, true}, {0.85, false}}

// cuttableWork is the shortest execution that a cut has a fair chance to meet.
const cuttableWork = 3 * time.Millisecond

var cutDuringWork = &experiment{
	footprint: footprint{cost: byThoroughness(len(cutsInWork), 1), timed: true},
	counted:   true,
	run: func(t *trial) []episode {
		t.requireWitness()
		request := t.lengthy()
		if t.timing.work < cuttableWork {
			t.skip(tooFast)
		}
		return t.sideBySide(byThoroughness(len(cutsInWork), 1)(t.target), func(t *trial, i int) episode {
			after := time.Duration(cutsInWork[i].moment * float64(t.timing.work))
			return t.cutAndRetry(t.fresh(request), wire.Cut{During: wire.Work, After: after, Reset: cutsInWork[i].reset})
		})
	},
}

var cutDuringAnswer = &experiment{
	footprint: footprint{cost: byThoroughness(2, 1)},
	counted:   true,
	run: func(t *trial) []episode {
		t.requireWitness()
		return t.sideBySide(byThoroughness(2, 1)(t.target), func(t *trial, i int) episode {
			return t.cutAndRetry(t.fresh(t.sample), wire.Cut{During: wire.Answer, Reset: i == 1})
		})
	},
}

// expectNoSecondExecution judges cuts by the answers that could still be read and by the counter, and
// reports whether either was evidence.
func (t *trial) expectNoSecondExecution(cuts *experiment) (shown bool) {
	for _, e := range t.observe(cuts) {
		if !e.last.succeeded() {
			t.blockedBy("recovery.settles")
		}
		t.inCase(e.label, func() {
			t.Expect(e).To(t.executeOnce())
			shown = shown || t.relate(e.first, e.last) == same
		})
	}
	effect := t.effectOf(cuts)
	t.corroborate(effect)
	return shown || effect.exact()
}

var recoveryCutWork = &check{
	id: "recovery.cut-work", quick: true, uses: []*experiment{cutDuringWork},
	run: func(t *trial) {
		shown := t.expectNoSecondExecution(cutDuringWork)
		episodes := t.observe(cutDuringWork)
		if t.contract.InFlight.SurvivesDisconnect && t.contract.Replay.Marker.Header != "" && t.timing.work >= plainWork {
			// One retry may overtake its original on a busy machine, so it takes all of one signal.
			for _, reset := range []bool{false, true} {
				ofSignal := slices.DeleteFunc(slices.Clone(episodes), func(e episode) bool { return e.first.cut.Reset != reset })
				startedAnew := func(e episode) bool { return !t.markedReplay(e.last) && t.relate(e.first, e.last) != same }
				if len(ofSignal) > 1 && count(ofSignal, startedAnew) == len(ofSignal) && t.markedReplay(t.baseline.retries[0]) {
					t.Expect(ofSignal[0].last).To(matcher[*exchange]{t, "a replay, since the work goes on after a " + ofSignal[0].label, func(x *exchange) *breach {
						return saw(x, executedAgain, "%s, which is not marked as one", t.describe(x))
					}})
				}
				shown = shown || len(ofSignal) > 0 && count(ofSignal, startedAnew) == 0
			}
		}
		switch {
		case t.timing.work < catchableWork:
			t.skip(tooFast) // a fault would have shown, but the cuts may all have missed the work
		case shown && !t.counts():
			t.note("judged by the answers alone; --counter would show an execution whose answer was lost")
		case !shown && t.counter != nil:
			t.rely(t.effectOf(cutDuringWork))
		case !shown:
			t.skip("the first execution's answer is lost with its connection; needs --counter")
		}
	},
}

var recoveryCutResponse = &check{
	id: "recovery.cut-response", quick: true, uses: []*experiment{cutDuringAnswer},
	run: func(t *trial) {
		if !t.expectNoSecondExecution(cutDuringAnswer) {
			t.skip("too little of the answer came before the cut; needs --counter")
		}
	},
}

var recoverySettles = &check{
	id: "recovery.settles", quick: true, uses: []*experiment{cutDuringAnswer}, glances: []*experiment{cutDuringWork},
	run: func(t *trial) {
		for _, e := range slices.Concat(t.observe(cutDuringAnswer), t.glance(cutDuringWork)) {
			t.inCase(e.label, func() { t.Expect(e.last).To(t.beResult()) })
		}
	},
}

// uploadStall gives the server time to act on the headers before the connection breaks.
const uploadStall = 50 * time.Millisecond

var recoveryCutUpload = &check{
	id: "recovery.cut-upload",
	footprint: footprint{
		needs: []need{unless("the sample has no body", func(t *target) bool { return len(t.sample.Body()) > 1 })},
		cost:  executions(2),
	},
	run: func(t *trial) {
		for _, e := range t.sideBySide(2, func(t *trial, i int) episode {
			return t.cutAndRetry(t.fresh(t.sample), wire.Cut{During: wire.Upload, After: uploadStall, Reset: i == 1})
		}) {
			t.inCase(e.label, func() { t.Expect(e.last).To(t.beResult()) })
		}
	},
}

var recoveryAnyConnection = &check{
	id: "recovery.any-connection", quick: true,
	run: func(t *trial) {
		t.requireIdentity()
		t.exchanges = t.baseline.exchanges
		// A result that was saved late makes only the first retry execute. Instances go on disagreeing.
		t.Expect(episode{others: t.baseline.retries[min(1, len(t.baseline.retries)):]}).To(t.executeOnce())
		t.replayPair()
		t.note("with %d retries, each on a new connection", len(t.baseline.retries))
	},
}

const replicaRounds = 3

// acrossReplicas retries a key on the other instance, and then races the two.
var acrossReplicas = &experiment{
	footprint: footprint{
		needs:  []need{given("--replica", func(t *target) bool { return t.replica != nil })},
		cost:   executions(1 + replicaRounds),
		action: func(t *target) string { return "send the sample to " + t.replica.URL().String() },
	},
	counted: true,
	run: func(t *trial) []episode {
		t.requireWitness()
		first := t.establish(t.sample)
		sequential := episode{label: "a retry", first: first, last: t.try(first.retry().with(t.replica))}
		if !sequential.last.succeeded() {
			if control := t.try(t.fresh(t.replica)); !control.succeeded() {
				t.undecided("--replica does not work with a new key either: %s", t.describe(control))
			}
			sequential.last = t.settle(first.retry().with(t.replica))
		}
		if t.showsFault(sequential) {
			return []episode{sequential}
		}
		return append([]episode{sequential}, t.rounds(replicaRounds, func(int) []call {
			calls := t.copies(t.fresh(t.sample))
			for i := 1; i < len(calls); i += 2 {
				calls[i].request = t.replica
			}
			return calls
		})...)
	},
}

var recoveryReplica = &check{
	id: "recovery.replica", uses: []*experiment{acrossReplicas},
	run: func(t *trial) {
		sequential := t.observe(acrossReplicas)[0]
		t.Expect(sequential.last).To(t.beReplayOf(sequential.first))
		t.expectOneExecutionEach(acrossReplicas)
	},
}

var recoveryRestart = &check{
	id: "recovery.restart", alone: always,
	footprint: footprint{
		needs:  []need{given("--restart-cmd", func(t *target) bool { return t.given.Restart != nil })},
		cost:   executions(3),
		action: func(*target) string { return "restart the target" },
		timed:  true,
	},
	run: func(t *trial) {
		t.requireIdentity()
		first := t.establish(t.sample)
		interrupted := t.fresh(t.lengthy())
		if t.timing.work >= plainWork {
			interrupted.cut = wire.Cut{During: wire.Work, After: t.timing.work / 4, Reset: true}
			t.try(interrupted)
		}
		retry := t.restartThen(first.retry())
		t.inCase("a complete key", func() { t.Expect(retry).To(t.beReplayOf(first)) })
		if t.timing.work >= plainWork {
			t.inCase("a key at work", func() { t.Expect(t.settle(interrupted.retry())).To(t.beResult()) })
		}
	},
}

// restartThen restarts the target, and sends a call as soon as that is up again.
func (t *trial) restartThen(c call) *exchange {
	for r := range t.sharedKeys {
		t.sharedKeys[r].first = nil
	}
	if err := t.given.Restart(t.ctx); err != nil {
		t.proceed()
		t.undecided("the restart failed: %v", err)
	}
	for deadline := time.Now().Add(t.config.MaxWait); ; t.sleep(4 * firstPause) {
		x := t.try(c)
		switch {
		case x.succeeded():
			return x
		case x.refused():
			return t.settle(c)
		case time.Now().After(deadline):
			t.giveUp("the target was not back within --max-wait of its restart: %s", t.describe(x))
		}
	}
}
