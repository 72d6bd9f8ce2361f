package checks

import (
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/downstream"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

var restartChecks = []*Check{recoveryRestart, recoveryCrash}

var needsRestart = given("--restart-cmd", func(t *Target) bool { return t.Given.Restart != nil })

// A restart is what came of a complete key, and of one that was at work if the work is long enough for that.
type restart struct{ first, retry, interrupted *Exchange }

var restarted = &trial.Experiment[restart]{
	Plan: Plan{
		Needs:      needs(needsRestart),
		Executions: executions(3), Timed: true,
		Action: func(*Target) string { return "restart the target" },
	},
	Run: func(t *T) restart {
		t.RequireWitness()
		r, call := restart{first: t.Settle(t.Execute(t.Sample))}, t.NewCall(lengthy(t))
		canInterrupt := t.Timing().Work >= plainWork && !t.Contract.Forbids(spec.BrokenConnections)
		if canInterrupt {
			call.Cut = wire.Cut{During: wire.Work, After: t.Timing().Work / 4, Reset: true}
			t.Cut(call)
		}
		if r.retry = t.Restart(r.first.Retry()); canInterrupt {
			r.interrupted = retryUntilSettled(t, call)
		}
		return r
	},
}

var recoveryRestart = &Check{
	ID: "recovery.restart", Turn: trial.Alone,
	Plan: Plan{Uses: uses(restarted)},
	Run: func(t *T) {
		t.RequireIdentity()
		r := restarted.Result(t)
		t.Case("a complete key", func(t *T) { t.Expect(r.retry).To(BeReplayOf(r.first)) })
		if r.interrupted != nil && isStuck(r.interrupted) {
			t.Case("a key at work", func(t *T) { t.Expect(r.interrupted).To(BeResult()) })
		}
	},
}

var recoveryCrash = &Check{
	ID: "recovery.crash", Turn: trial.Alone,
	Plan: Plan{
		Needs: needs(needsRestart, given("--downstream or --counter", (*Target).HasCounter)),
		Uses:  uses(restarted), MayUse: uses(lostAnswers),
		Executions: func(t *Target) int { return 2 * max(plannedCalls*len(t.Downstreams), 1) },
		Action: func(t *Target) string {
			if len(t.Downstreams) > 0 {
				return "restart the target during each call that it makes, while the answer is held back"
			}
			return "restart the target during its work"
		},
	},
	Run: func(t *T) {
		r := restarted.Result(t)
		if BeReplayOf(r.first).Explain(r.retry) != nil || r.interrupted != nil && isStuck(r.interrupted) {
			t.BlockedBy("recovery.restart")
		}
		crashes := crashDuringWork
		if len(t.Downstreams) > 0 {
			crashes = crashDuringCalls
		}
		for _, m := range crashes(t, r.first) {
			expectSettled(t, []mishap{m})
			t.Case(m.subject, func(t *T) { t.RequireExactCount(m.effect) })
		}
	},
}

// crashDuringCalls kills the target when its provider has done the work, and it has not heard so.
func crashDuringCalls(t *T, finished *Exchange) (mishaps []mishap) {
	for _, what := range soundCalls(t) {
		m := mishap{subject: what.String()}
		m.effect = t.CountBroken(t.Sample, func(call history.Call) {
			t.WithBreak(what, call, downstream.Hold(t.Config.MaxWait), func(b trial.Break) {
				// The answer is let go at once after the restart, so that a target which survived finishes its work.
				first := crash(t, call, finished, b.Await, b.End)
				if !what.IsLate() {
					requireInterruption(t, first)
				} else if !b.AwaitRepeat() {
					t.Note("%s was not repeated within a few seconds", what)
				}
				m.settled = retryUntilSettled(t, call)
			})
		})
		t.Note("during %s", what)
		mishaps = append(mishaps, m)
	}
	return mishaps
}

// crashDuringWork kills the target as soon as a counter shows the work, or else half-way through it.
func crashDuringWork(t *T, finished *Exchange) []mishap {
	if !t.Counts() {
		t.RequireExactCount(t.Calibration().Effect)
	}
	request, m := lengthy(t), mishap{}
	if t.Timing().Work < plainWork {
		skipTooFast(t)
	}
	m.effect = t.CountBroken(request, func(call history.Call) {
		requireInterruption(t, crash(t, call, finished, func() { t.AwaitMovement(t.Timing().Work / 2) }, func() {}))
		m.settled = retryUntilSettled(t, call)
	})
	return []mishap{m}
}

// crash sends a call, and restarts the target at a moment. It returns what the call got.
func crash(t *T, call history.Call, finished *Exchange, awaitMoment, afterRestart func()) *Exchange {
	call.Optional, call.Fails = true, false
	return trial.SideBySide(t, 2, func(t *T, i int) *Exchange {
		if i == 0 {
			return t.SendOnce(call)
		}
		awaitMoment()
		defer afterRestart()
		return t.Restart(finished.Retry())
	})[0]
}

func requireInterruption(t *T, first *Exchange) {
	if first.Completed() {
		t.Lacks("--restart-cmd", "the restart let the work finish, so it was no crash; kill the target, as kill -9 does")
	}
}
