package checks

import (
	"cmp"
	"slices"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

var recoveryChecks = []*Check{
	recoveryCutWork, recoveryCutResponse, recoverySettles, recoveryCutUpload, recoveryAnyConnection, recoveryReplica,
}

// A breakage is a request whose connection the suite cut, and the retry that followed.
type breakage struct{ cut, retry *Exchange }

// cutAndRetry sends a request under a new key for each cut, side by side.
func cutAndRetry(t *T, request *payload.Request, cuts ...wire.Cut) []breakage {
	return trial.SideBySide(t, len(cuts), func(t *T, i int) breakage {
		call := t.NewCall(request)
		if call.Cut = cuts[i]; !call.Cut.Reset {
			call.Patience = 2*t.Timing().Whole + client.LongPause // a server need not answer a client that has gone
		}
		cut := t.Cut(call)
		if call.Cut.During == wire.Upload {
			t.Sleep(2 * uploadStall) // a gateway may pass the broken request on only now, and the retry must not overtake it
		}
		return breakage{cut, t.Retry(call)}
	})
}

// cuttableWork is the shortest execution that a cut has a fair chance to meet.
const cuttableWork = 3 * time.Millisecond

var cutDuringWork = &trial.Experiment[[]breakage]{
	Plan: Plan{Executions: fullOrQuick(4, 1), Sends: sends(spec.BrokenConnections), Timed: true}, Counted: true,
	Run: func(t *T) []breakage {
		t.RequireWitness()
		request, work := lengthy(t), t.Timing().Work
		if work < cuttableWork {
			skipTooFast(t)
		}
		// A server may commit at any moment, so cuts come early and late. The first leaves the answer readable.
		cuts := []wire.Cut{
			{During: wire.Work, After: work * 30 / 100}, {During: wire.Work, After: work * 70 / 100, Reset: true},
			{During: wire.Work, After: work * 15 / 100, Reset: true}, {During: wire.Work, After: work * 85 / 100},
		}
		return cutAndRetry(t, request, cuts[:fullOrQuick(4, 1)(t.Target)]...)
	},
}

var cutDuringAnswer = &trial.Experiment[[]breakage]{
	Plan: Plan{Executions: fullOrQuick(2, 1), Sends: sends(spec.BrokenConnections)}, Counted: true,
	Run: func(t *T) []breakage {
		t.RequireWitness()
		cuts := []wire.Cut{{During: wire.Answer}, {During: wire.Answer, Reset: true}}
		return cutAndRetry(t, t.Sample, cuts[:fullOrQuick(2, 1)(t.Target)]...)
	},
}

// expectNoSecondExecution judges cuts by the answers that could still be read and by the counter, and reports
// whether either was evidence.
func expectNoSecondExecution(t *T, breakages []breakage, effect history.Effect) (isShown bool) {
	for _, b := range breakages {
		if !b.retry.Succeeded() {
			t.BlockedBy("recovery.settles")
		}
		t.Case(b.cut.Cut.String(), func(t *T) { t.Expect([]*Exchange{b.cut, b.retry}).To(ExecuteOnce()) })
		isShown = isShown || b.cut.SameExecution(b.retry) || t.API().UsedParent != nil // that would refuse a second
	}
	t.ExpectNoExcess(effect)
	return isShown || effect.Exact()
}

var recoveryCutWork = &Check{
	ID: "recovery.cut-work", Quick: true,
	Plan:     Plan{Uses: uses(cutDuringWork)},
	Explains: []trial.Explanation{explains(history.ExecutedAgain, "recovery.cut-response")},
	Run: func(t *T) {
		breakages, effect := cutDuringWork.Result(t), cutDuringWork.Effect(t)
		isShown := expectNoSecondExecution(t, breakages, effect)
		isShown = expectWorkToGoOn(t, breakages) || isShown
		switch {
		case t.Timing().Work < catchableWork:
			skipTooFast(t) // a fault would have shown, but the cuts may all have missed the work
		case isShown && !t.Counts():
			t.Note("judged by the answers alone; --counter would show an execution whose answer was lost")
		case !isShown && t.HasCounter():
			t.RequireExactCount(effect)
		case !isShown:
			t.Lacks("--counter", "the first execution's answer is lost with its connection")
		}
	},
}

// expectWorkToGoOn judges cuts by the replay marker, where a contract promises both, and reports whether it could.
func expectWorkToGoOn(t *T, breakages []breakage) (isShown bool) {
	isPromised := t.Contract.InFlight.SurvivesDisconnect && t.Calibration().Retries[0].MarkedReplay()
	// Behind a gateway that fails, the request that was cut may never have arrived.
	if !isPromised || t.Timing().Work < plainWork || len(t.BackgroundErrors()) > 0 {
		return false
	}
	startedAnew := func(b breakage) bool { return !b.retry.MarkedReplay() && !b.cut.SameExecution(b.retry) }
	for _, reset := range []bool{false, true} {
		ofSignal := history.Where(breakages, func(b breakage) bool { return b.cut.Cut.Reset == reset })
		anew := history.HowMany(ofSignal, startedAnew)
		// On a busy machine a cut may come before the server has read the request, so all of one signal must show it twice.
		if anew > 1 && anew == len(ofSignal) && history.HowMany(cutAgain(t, ofSignal), startedAnew) == anew {
			t.Expect(ofSignal[0].retry).To(New("a replay, since the work goes on after a "+ofSignal[0].cut.Cut.String(),
				func(x *Exchange) *history.Finding {
					return history.Saw(x, history.ForgotKey, "%s, which is not marked as one", x)
				}))
		} else if anew == 0 && len(ofSignal) > 0 {
			isShown = true
		}
	}
	return isShown
}

// cutAgain repeats the latest of some cuts once for each of them, one after the other.
func cutAgain(t *T, breakages []breakage) (again []breakage) {
	latest := slices.MaxFunc(breakages, func(a, b breakage) int { return cmp.Compare(a.cut.Cut.After, b.cut.Cut.After) })
	for range breakages {
		again = append(again, cutAndRetry(t, latest.cut.Request, latest.cut.Cut)...)
	}
	return again
}

var recoveryCutResponse = &Check{
	ID: "recovery.cut-response", Main: true, Quick: true,
	Plan: Plan{Uses: uses(cutDuringAnswer)},
	Run: func(t *T) {
		if !expectNoSecondExecution(t, cutDuringAnswer.Result(t), cutDuringAnswer.Effect(t)) {
			t.Lacks("--counter", "too little of the answer came before the cut")
		}
	},
}

func expectResults(t *T, breakages []breakage) {
	for _, b := range breakages {
		t.Case(b.cut.Cut.String(), func(t *T) { t.Expect(b.retry).To(BeResult()) })
	}
}

var recoverySettles = &Check{
	ID: "recovery.settles", Quick: true,
	Plan:     Plan{Uses: uses(cutDuringAnswer), MayUse: uses(cutDuringWork)},
	Explains: []trial.Explanation{explains(history.WasRefused|history.BrokeDown, "recovery")},
	Run:      func(t *T) { expectResults(t, slices.Concat(cutDuringAnswer.Result(t), cutDuringWork.ResultIfAny(t))) },
}

// uploadStall gives the server time to act on the headers before the connection breaks.
const uploadStall = 50 * time.Millisecond

var recoveryCutUpload = &Check{
	ID: "recovery.cut-upload",
	Plan: Plan{
		Needs:      needs(unless("the sample has no body", "", func(t *Target) bool { return len(t.Sample.Body()) > 1 })),
		Executions: executions(2), Sends: sends(spec.BrokenConnections),
	},
	Run: func(t *T) {
		expectResults(t, cutAndRetry(t, t.Sample,
			wire.Cut{During: wire.Upload, After: uploadStall}, wire.Cut{During: wire.Upload, After: uploadStall, Reset: true}))
	},
}

var recoveryAnyConnection = &Check{
	ID: "recovery.any-connection", Quick: true,
	Explains: []trial.Explanation{{Of: []string{"*"}, Showing: history.AnySymptom, Rank: 8}},
	Run: func(t *T) {
		t.RequireIdentity()
		c := t.Calibration()
		t.Expect(c.Retries).To(AgreeInTheEnd())
		if slices.ContainsFunc(c.Retries, c.First.OtherExecution) {
			t.BlockedBy("replay.executes-once")
		}
		firstAndReplay(t)
		t.Note("with %d retries, each on a new connection", len(c.Retries))
	},
}

const replicaRounds = 3

// A replication is a key that was retried on the other instance, and races between the two.
type replication struct {
	first, retry *Exchange
	races        []history.Race
}

var acrossReplicas = &trial.Experiment[replication]{
	Plan: Plan{
		Needs:      needs(given("--replica", func(t *Target) bool { return t.Replica != nil })),
		Executions: executions(1 + replicaRounds),
		Action:     func(t *Target) string { return "send the sample to " + t.Replica.URL().String() },
	},
	Counted: true,
	Run: func(t *T) (r replication) {
		t.RequireWitness()
		r.first = t.Settle(t.Execute(t.Sample))
		if r.retry = t.Retry(r.first.With(t.Replica)); !r.retry.Succeeded() {
			if control := t.Retry(t.NewCall(t.Replica)); !control.Succeeded() {
				t.Undecided("--replica does not work with a new key either: %s", control)
			}
		}
		if r.retry.Succeeded() && !r.first.OtherExecution(r.retry) && !t.Contract.Forbids(spec.SimultaneousDuplicates) {
			r.races = raceRounds(t, replicaRounds, func([]history.Race) []history.Call {
				calls := t.Copies(t.NewCall(t.Sample), client.UsualWidth)
				for i := 1; i < len(calls); i += 2 {
					calls[i].Request = t.Replica
				}
				return calls
			})
		}
		return r
	},
}

var recoveryReplica = &Check{
	ID: "recovery.replica", ShowsRace: true,
	Plan:     Plan{Uses: uses(acrossReplicas)},
	Explains: []trial.Explanation{explains(history.ExecutedAgain, "recovery.restart")},
	Run: func(t *T) {
		r := acrossReplicas.Result(t)
		t.Expect(r.retry).To(BeReplayOf(r.first))
		for _, race := range r.races {
			t.Expect(race.All()).To(ExecuteOnce())
		}
		t.ExpectNoExcess(acrossReplicas.Effect(t))
	},
}
