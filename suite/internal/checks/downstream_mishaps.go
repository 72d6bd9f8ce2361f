package checks

import (
	"fmt"
	"net/http"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/downstream"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

// The experiments in this file break each of the target's calls in turn, for the checks of the downstream to judge.

// A mishap is an execution whose work was broken, and the retries that followed.
type mishap struct {
	// subject names the call that was broken.
	subject string
	settled *Exchange
	effect  history.Effect
	// neverArrived is set if the key succeeded, and the call did not take effect.
	neverArrived bool
}

func (m mishap) exchanges() []*Exchange { return m.effect[0].Exchanges }

func (m mishap) isStuck() bool { return isStuck(m.settled) }

// withEvidence gives a matcher's finding the requests and the calls of the mishap.
func (m mishap) withEvidence(expected string, matcher Explainer) Explainer {
	return New(expected, func(x *Exchange) *history.Finding {
		finding := matcher.Explain(x)
		if finding != nil {
			finding.Exchanges, finding.Calls = m.exchanges(), m.effect.CallsDuring(m.exchanges())
		}
		return finding
	})
}

func isBusy(x *Exchange) bool {
	isStoredError := x.Status == http.StatusPaymentRequired // its words may be those of "busy"
	return x.SaysBusy() && !isStoredError || x.Pending() || x.Status == http.StatusConflict
}

func isStuck(settled *Exchange) bool {
	return isBusy(settled) && !settled.Accepted() || settled.TimedOut()
}

// retryUntilSettled retries as a client would, until the key has a result or an error that stands.
func retryUntilSettled(t *T, call history.Call) (x *Exchange) {
	for _, pause := range []time.Duration{0, 4 * client.ShortPause, client.LongPause} {
		t.Sleep(pause)
		x = t.RetryUntil(call, func(x *Exchange) bool { return x.Answered() && !isBusy(x) })
		if x.Succeeded() || isBusy(x) || x.TimedOut() {
			break
		}
	}
	return x
}

var needsDownstream = given("--downstream", func(t *Target) bool { return len(t.Downstreams) > 0 })

// plannedCalls is how many calls to each downstream the plan allows for. The caps leave room for more.
const plannedCalls = 3

func planToBreak(action string) Plan {
	return Plan{
		Needs: needs(needsDownstream), Timed: true,
		Executions: func(t *Target) int { return 2 * plannedCalls * len(t.Downstreams) },
		Action: func(t *Target) string {
			var hosts []string
			for _, address := range t.Downstreams {
				hosts = append(hosts, address.Host)
			}
			return fmt.Sprintf("%s each call that an execution makes to %s", action, list(hosts))
		},
	}
}

var lostAnswers = &trial.Experiment[[]mishap]{
	Plan: planToBreak("lose the answer to"),
	Run:  func(t *T) []mishap { return breakEach(t, t.DownstreamCalls(), downstream.LoseAnswer) },
}

var (
	gatewayErrors = afterLostAnswers(planToBreak("answer 504 to"), func(*T) downstream.Scenario {
		return downstream.GatewayError
	})
	lostRequests = afterLostAnswers(planToBreak("lose"), func(*T) downstream.Scenario { return downstream.LoseRequest })
	heldAnswers  = afterLostAnswers(planToBreak("hold back the answer to"), func(t *T) downstream.Scenario {
		return downstream.Hold(holdTime(t))
	}, spec.SimultaneousDuplicates)
)

// afterLostAnswers makes an experiment that leaves out the calls with which a lost answer did harm already.
func afterLostAnswers(plan Plan, how func(*T) downstream.Scenario, probes ...spec.Probe) *trial.Experiment[[]mishap] {
	plan.Uses, plan.Sends = uses(lostAnswers), probes
	return &trial.Experiment[[]mishap]{Plan: plan, Run: func(t *T) []mishap { return breakEach(t, soundCalls(t), how(t)) }}
}

// soundCalls returns the calls that outlived a lost answer.
func soundCalls(t *T) (sound []downstream.Call) {
	calls, cause := t.DownstreamCalls(), "downstream.lost-answer"
	for i, m := range lostAnswers.Result(t) {
		switch {
		case m.effect.Exceeds():
		case m.isStuck():
			cause = "downstream.settles"
		default:
			sound = append(sound, calls[i])
		}
	}
	if len(sound) == 0 {
		t.BlockedBy(cause)
	}
	return sound
}

// holdTime outlasts a lock that is too short for any provider, and the lease that the contract states.
func holdTime(t *T) time.Duration {
	return max(2*time.Second, min(t.Contract.InFlight.Lease+client.LongPause, t.Config.MaxWait))
}

func breakEach(t *T, calls []downstream.Call, how downstream.Scenario) (mishaps []mishap) {
	for _, what := range calls {
		m := mishap{subject: what.String()}
		m.effect = t.CountBroken(t.Sample, func(call history.Call) {
			t.WithBreak(what, call, how, func(b trial.Break) {
				first := sendIntoBreak(t, what, call, how)
				if b.Await(); !what.IsLate() {
					b.End()
				}
				// A call that the answer does not depend on may be repeated in the background.
				if !how.Holds() && (what.IsLate() || first.Succeeded()) && !b.AwaitRepeat() {
					t.Note("%s was not repeated within a few seconds", what)
				}
				b.End()
				m.settled = retryUntilSettled(t, call)
				m.neverArrived = how == downstream.LoseRequest && m.settled.Completed() && !b.AwaitEffect()
			})
		})
		t.Note("the suite broke %s", what)
		mishaps = append(mishaps, m)
	}
	return mishaps
}

// sendIntoBreak sends the first request. While an answer is held, duplicates follow it.
func sendIntoBreak(t *T, what downstream.Call, call history.Call, how downstream.Scenario) *Exchange {
	if !how.Holds() {
		return t.SendOnce(call)
	}
	calls := t.Copies(call, 4)
	for i, part := range []float64{0.9, 0.5, 0.1}[:len(calls)-1] {
		calls[i+1].Delay = what.Route.Lag + time.Duration(part*float64(holdTime(t)))
	}
	return t.Together(client.AsAWhole, calls...)[0]
}
