package trial

import (
	"cmp"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

// Every way of sending gets past rate limits, expired tokens and passing gateway errors, and ends the trial if it
// cannot. They differ in what else they wait for.

// NewCall returns a call with a new key.
func (t *T) NewCall(request *payload.Request) history.Call { return t.sender.NewCall(request) }

// SetUp makes a call's parent now, and not when the call is first sent.
func (t *T) SetUp(call history.Call) history.Call {
	stopOn(t.sender.SetUp(call))
	return call
}

// SendOnce returns the first answer, whatever it says.
func (t *T) SendOnce(call history.Call) *history.Exchange { return must(t.sender.Once(call)) }

// Send returns the answer that comes after any "busy" and "pending". Under a used key, a refusal that names no
// conflict must come three times.
func (t *T) Send(call history.Call) *history.Exchange {
	return t.SendUntil(call, (*history.Exchange).SaysConflict)
}

// SendUntil is like Send, with a condition for the refusals that are believed at once.
func (t *T) SendUntil(call history.Call, isFinal client.Condition) *history.Exchange {
	return must(t.sender.Send(call, isFinal))
}

// Retry repeats a call, also after refusals, until it has a result or its key has been busy too long.
func (t *T) Retry(call history.Call) *history.Exchange {
	return t.RetryUntil(call, (*history.Exchange).Completed)
}

// RetryUntil is like Retry, with a condition for the result.
func (t *T) RetryUntil(call history.Call, isResult client.Condition) *history.Exchange {
	return must(t.sender.Retry(call.Retry(), isResult))
}

// Execute sends a request under a new key, and ends the trial unless that succeeds.
func (t *T) Execute(request *payload.Request) *history.Exchange {
	return t.ExecuteCall(t.NewCall(request))
}

// ExecuteCall is like Execute, for a call that has its new key.
func (t *T) ExecuteCall(call history.Call) *history.Exchange {
	x := t.Send(call)
	switch {
	case x.Succeeded():
	case x.Status == http.StatusPaymentRequired:
		stopOn(t.sender.GiveUp("the account's quota is spent: %s", x))
	case x.Refused():
		t.Undecided("a valid request with a new key was refused: %s", x)
	default:
		t.TryLater("a valid request with a new key failed: %s", x)
	}
	return x
}

// Settle waits until an execution's key replays, so that no later refusal can mean "busy".
func (t *T) Settle(first *history.Exchange) *history.Exchange {
	t.Retry(first.Call)
	return first
}

// FinishedKey returns an execution of the sample whose key has settled.
func (t *T) FinishedKey() *history.Exchange { return t.FinishedKeyOr(t.session.calibration.First) }

// FinishedKeyOr is like FinishedKey, and names the execution that a quick run takes to spare the target.
func (t *T) FinishedKeyOr(spare *history.Exchange) *history.Exchange {
	if !t.Config.Quick || t.IsAging(spare) {
		return t.Settle(t.Execute(t.Sample))
	}
	t.cite(spare)
	return t.Settle(spare)
}

// Copies returns a call as many times as race: as wanted, unless the target has asked for less.
func (t *T) Copies(call history.Call, wanted int) []history.Call {
	return slices.Repeat([]history.Call{call}, t.sender.Width(wanted))
}

// Together sends calls at the same moment, once each, and returns whatever comes.
func (t *T) Together(release client.Release, calls ...history.Call) []*history.Exchange {
	return must(t.sender.Together(release, calls...))
}

// Race sends calls with one key together, and then retries until the key settles.
func (t *T) Race(release client.Release, calls ...history.Call) history.Race {
	race := must(t.sender.Race(release, calls...))
	if !history.Overlapped(race.Racers) {
		t.sender.SlowDownFor(race.Racers)
	}
	return race
}

// Cut sends a call that breaks its own connection.
func (t *T) Cut(call history.Call) *history.Exchange {
	x := t.SendOnce(call)
	if !x.Connected && !x.Dropped() {
		stopOn(t.sender.Unanswered(x))
	}
	return x
}

// Preflight asks, as a browser does, whether a page may send a header.
func (t *T) Preflight(origin, header string) *history.Exchange {
	x := must(t.sender.Fetch(client.Side{
		Method: http.MethodOptions, URL: t.Sample.URL(), Unsigned: true,
		Header: http.Header{
			"Origin": {origin}, "Access-Control-Request-Method": {t.Sample.Method},
			"Access-Control-Request-Headers": {header},
		},
	}))
	t.cite(x)
	return x
}

// SideBySide runs a function several times at once, each with a trial of its own that only sends.
func SideBySide[R any](t *T, n int, run func(t *T, i int) R) []R {
	results, sides, errs := make([]R, n), make([]*T, n), make([]error, n)
	var all sync.WaitGroup
	for i := range n {
		sides[i] = t.session.newTrial(t.sender.Context, &Check{})
		all.Go(func() { errs[i] = try(func() { results[i] = run(sides[i], i) }) })
	}
	all.Wait()
	for _, side := range sides {
		t.sender.Log = append(t.sender.Log, side.sender.Log...)
	}
	stopOn(cmp.Or(errs...))
	return results
}

// Sleep waits.
func (t *T) Sleep(duration time.Duration) { stopOn(t.sender.Sleep(duration)) }

// Now is the time on the target's clock.
func (t *T) Now() time.Time { return t.sender.Now() }

// AdvanceTo lets time pass until a moment on the target's clock.
func (t *T) AdvanceTo(moment time.Time) { stopOn(t.sender.AdvanceTo(moment)) }

// IsAging reports whether a key might expire before a check that starts now is over.
func (t *T) IsAging(x *history.Exchange) bool { return t.sender.IsAging(x) }

// Restart restarts the target, and sends a call as soon as that is up again.
func (t *T) Restart(call history.Call) *history.Exchange { return must(t.sender.Restart(call)) }

// ChangeWorld runs the steps of --between, after an execution.
func (t *T) ChangeWorld(first *history.Exchange) {
	if err := t.sender.ChangeWorld(first); err != nil {
		t.Undecided("%v", err) // a second try might find the world changed already
	}
}

// Remove deletes what an execution created, by the rule of --cleanup.
func (t *T) Remove(x *history.Exchange) {
	if err := t.session.Cleaner.Remove(t.sender, x); err != nil {
		stopOn(t.sender.Err())
		t.TryLater("--cleanup did not remove %s: %v", x.Marks, err)
	}
}

// RenewToken asks for another token than an exchange's, and reports whether one came.
func (t *T) RenewToken(x *history.Exchange) bool { return must(t.sender.RenewToken(x.Token)) }
