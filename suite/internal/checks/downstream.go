package checks

import (
	"fmt"
	"slices"

	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

var downstreamChecks = []*Check{
	downstreamLostAnswer, downstreamGatewayError, downstreamHeldAnswer, downstreamLostRequest, downstreamSettles,
	downstreamDelivered,
}

var downstreamLostAnswer = &Check{
	ID: "downstream.lost-answer", Main: true, Turn: trial.Alone, Quick: true,
	Plan:     Plan{Uses: uses(lostAnswers)},
	Explains: []trial.Explanation{explains(history.ExecutedAgain, "downstream")},
	Run:      func(t *T) { expectOneEffect(t, lostAnswers.Result(t)) },
}

var downstreamGatewayError = &Check{
	ID: "downstream.gateway-error", Turn: trial.Alone,
	Plan: Plan{Uses: uses(gatewayErrors)},
	Run:  func(t *T) { expectOneEffect(t, gatewayErrors.Result(t)) },
}

var downstreamHeldAnswer = &Check{
	ID: "downstream.held-answer", Turn: trial.Alone,
	Plan:     Plan{Uses: uses(heldAnswers)},
	Explains: []trial.Explanation{explains(history.ExecutedAgain, "recovery.crash")},
	Run:      func(t *T) { expectOneEffect(t, heldAnswers.Result(t)) },
}

var downstreamLostRequest = &Check{
	ID: "downstream.lost-request", Turn: trial.Alone,
	Plan: Plan{Uses: uses(lostRequests)},
	Run:  func(t *T) { expectOneEffect(t, lostRequests.Result(t)) },
}

func expectOneEffect(t *T, mishaps []mishap) {
	for _, m := range mishaps {
		t.Case(m.subject, func(t *T) {
			t.RequireExactCount(m.effect)
			t.Expect(m.exchanges()).To(ExecuteOnce())
		})
	}
	if len(t.Findings()) == 0 && slices.ContainsFunc(mishaps, mishap.isStuck) {
		t.BlockedBy("downstream.settles")
	}
}

var downstreamSettles = &Check{
	ID: "downstream.settles", Turn: trial.Alone,
	Plan:     Plan{Uses: uses(lostAnswers), MayUse: uses(gatewayErrors, heldAnswers, lostRequests)},
	Explains: []trial.Explanation{explains(history.WasRefused, "recovery.crash", "recovery.restart")},
	Run: func(t *T) {
		expectSettled(t, slices.Concat(lostAnswers.Result(t),
			gatewayErrors.ResultIfAny(t), heldAnswers.ResultIfAny(t), lostRequests.ResultIfAny(t)))
	},
}

func expectSettled(t *T, mishaps []mishap) {
	for _, m := range history.Where(mishaps, mishap.isStuck) {
		t.Case(m.subject, func(t *T) {
			t.Expect(m.settled).To(m.withEvidence("a result, or an error that stands", BeResult()))
		})
	}
}

var downstreamDelivered = &Check{
	ID: "downstream.delivered", Turn: trial.Alone,
	Plan: Plan{Uses: uses(lostRequests)},
	Run: func(t *T) {
		mishaps := lostRequests.Result(t)
		for _, m := range history.Where(mishaps, func(m mishap) bool { return m.neverArrived }) {
			t.Case(m.subject, func(t *T) {
				t.Expect(m.settled).To(m.withEvidence("an error, or the call once more", Show("", func(x *Exchange) string {
					return fmt.Sprintf("%s, though the call had not arrived after %s", x, t.Config.MaxWait)
				})))
			})
		}
		if slices.ContainsFunc(mishaps, mishap.isStuck) {
			t.BlockedBy("downstream.settles")
		}
	},
}
