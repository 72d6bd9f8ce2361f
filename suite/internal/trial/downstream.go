package trial

import (
	"time"

	"github.com/idemspec/idemspec/suite/internal/downstream"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

// DownstreamCalls lists the calls that one execution makes. It ends the trial if any cannot be broken safely.
func (t *T) DownstreamCalls() []downstream.Call {
	stopOn(t.sender.Err())
	calls, doubt := t.session.Meter.DownstreamCalls()
	if doubt != "" {
		t.Undecided("%s", doubt)
	}
	return calls
}

// CountBroken counts the effects of a new key whose work a function breaks. The check must run alone.
func (t *T) CountBroken(request *payload.Request, act func(call history.Call)) history.Effect {
	return must(t.session.Meter.CountBroken(t.sender, func() ([]*history.Exchange, error) {
		call, before := t.NewCall(request), len(t.sender.Log)
		call.Fails = true
		stopOn(t.session.Meter.SetUp(t.sender, call))
		act(call)
		return history.Where(t.sender.Log[before:], func(x *history.Exchange) bool { return x.Key == call.Key }), nil
	}))
}

// A Break is a rule in a downstream, which breaks one of the target's calls.
type Break struct {
	t    *T
	rule *downstream.Rule
}

// WithBreak runs a function while a call of one key's execution is broken. The rule is removed whatever happens.
func (t *T) WithBreak(what downstream.Call, of history.Call, how downstream.Scenario, run func(Break)) {
	b := Break{t, must(what.Break(t.sender, of.Slot(), how))}
	defer b.End()
	run(b)
}

// End removes the rule now.
func (b Break) End() { b.rule.Remove(b.t.sender) }

// Await waits until the call has come and was broken.
func (b Break) Await() {
	if !must(b.rule.AwaitBreak(b.t.sender)) {
		b.t.TryLater("the target did not call %s this time", b.rule.Route)
	}
}

// AwaitRepeat waits a while for the target to make the call once more, and reports whether it did.
func (b Break) AwaitRepeat() bool { return must(b.rule.AwaitRepeat(b.t.sender)) }

// AwaitEffect waits until the call has taken effect, and reports whether it has.
func (b Break) AwaitEffect() bool { return must(b.rule.AwaitEffects(b.t.sender)) }

// AwaitMovement waits until a counter moves, or the time is up.
func (t *T) AwaitMovement(limit time.Duration) {
	stopOn(t.session.Meter.AwaitMovement(t.sender, limit))
}
