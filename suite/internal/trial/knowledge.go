package trial

import (
	"cmp"
	"net/http"

	"github.com/idemspec/idemspec/suite/internal/calibration"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/state"
	"github.com/idemspec/idemspec/suite/internal/wire"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// Calibration returns the run's first requests, and makes them part of the evidence.
func (t *T) Calibration() *calibration.Result {
	t.cite(t.session.calibration.Exchanges...)
	return t.session.calibration
}

// SpareKey returns the calibration's second execution, which any check may retry.
func (t *T) SpareKey() *history.Exchange { return t.session.calibration.Second }

// Timing says how long the target takes.
func (t *T) Timing() client.Timing { return t.sender.Timing }

// SlowRefusal is the answer to a slow sample that did not succeed, or nil.
func (t *T) SlowRefusal() *history.Exchange { return t.session.calibration.SlowRefusal }

// Paced reports whether requests are being spaced for a rate limit.
func (t *T) Paced() bool { return t.sender.Paced() }

// BackgroundErrors returns some of the run's breakdowns that no duplicate can have caused.
func (t *T) BackgroundErrors() []*history.Exchange { return t.sender.BackgroundErrors() }

// KeysSince counts the owner's keys that have executed since an exchange's key was last used.
func (t *T) KeysSince(x *history.Exchange) int { return t.sender.Ledger.KeysSince(x) }

// Witness returns where answers name their execution. It may be empty.
func (t *T) Witness() witness.Witness { return t.sender.API.Witness }

// Counts reports whether there is a counter that can be trusted.
func (t *T) Counts() bool { return t.session.Meter.Counts() }

// API is what is known of the target's answers.
func (t *T) API() *history.API { return t.sender.API }

// SeesExecutions reports whether a second execution would show: in the answers, on a counter, or as the refusal of
// a parent that works only once.
func (t *T) SeesExecutions() bool {
	return len(t.Witness()) > 0 || t.Counts() || t.API().UsedParent != nil
}

// RequireWitness ends a trial that could not see a second execution.
func (t *T) RequireWitness() {
	stopOn(t.sender.Err())
	if !t.SeesExecutions() {
		t.NoWitness()
	}
}

// NoWitness ends a trial because nothing tells executions apart.
func (t *T) NoWitness() {
	doubt := cmp.Or(t.session.Meter.Doubts().Doubt(), "there is no counter; give --identity or --counter")
	t.Undecided("the answers do not tell executions apart, and %s", doubt)
}

// RequireIdentity ends a trial that needs answers which name their execution.
func (t *T) RequireIdentity() {
	if t.RequireWitness(); len(t.Witness()) == 0 {
		t.Lacks("--identity", "the answers do not name their execution")
	}
}

// Count counts the effects of what a function sends. The check must run alone.
func (t *T) Count(act func() []*history.Exchange) history.Effect {
	if !t.Counts() {
		return t.session.Meter.Doubts()
	}
	return must(t.session.Meter.Count(t.sender, func() ([]*history.Exchange, error) { return act(), nil }))
}

// CountAttempts counts how many of the attempts with one key have an effect. The check must run alone.
func (t *T) CountAttempts(attempt func(previous *history.Exchange) *history.Exchange) history.Effect {
	if !t.Counts() {
		return t.session.Meter.Doubts()
	}
	return must(t.session.Meter.CountAttempts(t.sender, func(previous *history.Exchange) (*history.Exchange, error) {
		return attempt(previous), nil
	}))
}

// RequireExactCount judges a count on which the whole check rests.
func (t *T) RequireExactCount(effect history.Effect) {
	t.Expect(effect).To(match.HaveNoExcess())
	if !effect.Exact() {
		t.Undecided("%s", cmp.Or(effect.Doubt(), "the counter gave no result"))
	}
}

// ExpectNoExcess judges a count beside the answers' own evidence, or in its place if they have none.
func (t *T) ExpectNoExcess(effect history.Effect) {
	if len(t.Witness()) == 0 && t.API().UsedParent == nil {
		t.RequireExactCount(effect)
	}
	t.Expect(effect).To(match.HaveNoExcess())
	if effect.Doubt() != "" {
		t.Note("judged by the answers alone: %s", effect.Doubt())
	}
}

// State returns the keys that earlier runs saved.
func (t *T) State() *state.File { return t.session.state }

// Inherit returns the execution of a saved key, as far as the state file knows it.
func (t *T) Inherit(key state.Key) *history.Exchange {
	first := &history.Exchange{
		Call: history.Call{Request: t.Sample, Key: key.Value}, API: t.sender.API, Marks: key.Identity,
		Outgoing: wire.Request{Method: t.Sample.Method, URL: t.Sample.URL()},
		Response: &wire.Response{Status: key.Status, Header: http.Header{}, Sent: key.Sent, Done: key.Done, Connected: true},
	}
	t.sender.API.Redactor.Allow(key.Identity.IDs()...)
	if t.HasSetup() {
		first.Parent = key.Parent()
		t.sender.InheritParent(first.Parent)
	}
	t.sender.Ledger.Inherit(first)
	return first
}

// Save keeps what a key created from being cleaned up, since a later run needs it.
func (t *T) Save(x *history.Exchange) { t.sender.Ledger.Save(x) }
