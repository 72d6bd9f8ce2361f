package checks

import (
	"github.com/idemspec/idemspec/spec"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

// These checks change the world between a request and its retry.
var replayLaterChecks = []*Check{replayAfterChange, replayAfterDeletion}

var replayAfterChange = &Check{
	ID: "replay.after-change", Turn: trial.Last,
	Plan: Plan{
		Needs:      needs(given("--between", func(t *Target) bool { return len(t.Between) > 0 })),
		Executions: func(t *Target) int { return 1 + len(t.Between) },
		Action:     func(t *Target) string { return "once, at the end, " + target.Describe(t.Between) },
	},
	Run: func(t *T) {
		t.RequireWitness()
		first := t.Execute(t.Sample)
		if !t.Retry(first.Call).Succeeded() {
			t.BlockedBy("replay.answered")
		}
		t.ChangeWorld(first)
		retry := t.Send(first.Retry())
		// A new key may no longer work, so it cannot serve as a control. The step that has just succeeded does.
		t.Expect(retry).To(Show("the first result", func(x *Exchange) string {
			if x.Refused() || x.Crashed() && !x.GatewayError() {
				return x.String()
			}
			return ""
		}))
		if !retry.Succeeded() {
			t.Undecided("the retry got %s", retry)
		}
		t.Expect(retry).To(BeReplayOf(first))
	},
}

var replayAfterDeletion = &Check{
	ID: "replay.after-deletion", Turn: trial.Alone, TurnIf: (*Target).HasCounter,
	Plan: Plan{
		Needs:      needs(given("--cleanup", func(t *Target) bool { return t.Cleanup != nil })),
		Executions: executions(2),
		Action:     func(*Target) string { return "remove one thing early, and retry its request" },
	},
	Run: func(t *T) {
		t.RequireIdentity()
		first := t.Settle(t.Execute(t.Sample))
		t.Execute(t.Sample) // some databases give the newest row's id to the next, once it is deleted
		t.Remove(first)
		retry := func() []*Exchange {
			x := t.SendUntil(first.Retry(), (*Exchange).Refused)
			t.Expect([]*Exchange{first, x}).To(ExecuteOnce())
			return []*Exchange{x}
		}
		if x := retry()[0]; !x.Succeeded() && !x.Refused() {
			t.At(spec.Advisory).Check(x, NotCrash("the first result, or a refusal"))
		}
		t.ExpectNoExcess(t.Count(retry))
	},
}
