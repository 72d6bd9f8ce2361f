package checks

import (
	"fmt"
	"time"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

// An agedKey is an execution, and a retry that came much later.
type agedKey struct{ first, retry *Exchange }

func (k agedKey) age() string { return history.Roughly(k.retry.KeyAge(k.retry.Sent)) }

// retained is what came of keys around the end of their retention.
type retained struct {
	// young keys were retried well before the end, and nearEnd ones just before it.
	young, nearEnd []agedKey
	// expired keys were left alone until after the end. The expiredAfterRetry had been retried just before it.
	expired, expiredAfterRetry []agedKey
	// raced is a key that was left alone, and racers are the duplicates that it met after the end.
	raced  *Exchange
	racers []*Exchange
	// schedule says when a later run can tell more, if keys are saved for one.
	schedule string
}

// require returns some of the keys, and ends the trial if there are none.
func (r retained) require(t *T, keys []agedKey) []agedKey {
	switch {
	case len(keys) > 0:
	case canWait(t.Target):
		t.BlockedBy("expiry.kept")
	default:
		t.LacksTime("%s", r.schedule)
	}
	return keys
}

// retention follows keys to just before the end of their time, and just after.
var retention = &trial.Experiment[retained]{
	Plan: Plan{
		Needs: needs(needsTTL, unless(tooLongToWait+"--state or --clock", "--state or --clock",
			func(t *Target) bool { return canWait(t) || t.Config.StateFile != "" })),
		Executions: executions(6),
		Action: func(t *Target) string {
			switch {
			case t.HasClock():
				return "move the target's clock past its retention"
			case canWait(t):
				return fmt.Sprintf("wait out the retention of %s", t.Contract.Retention.TTL)
			}
			return "save keys in " + t.Config.StateFile + ", and retry those that earlier runs saved"
		},
	},
	Run: func(t *T) retained {
		t.RequireIdentity()
		if canWait(t.Target) {
			return waitOutRetention(t)
		}
		return retrySavedKeys(t)
	},
}

func waitOutRetention(t *T) (r retained) {
	ttl := t.Contract.Retention.TTL
	untouched, raced, retried := t.Execute(t.Sample), t.Execute(t.Sample), t.Execute(t.Sample)

	t.AdvanceTo(retried.KeyFirstSent.Add(lastSafeAge(ttl)))
	early := retryOld(t, retried.Call)
	if early.KeyExpired() && !retried.SameExecution(early) {
		t.TryLater("the retry came too late to show whether the key was kept")
	}
	r.nearEnd = []agedKey{{retried, early}}

	t.AdvanceTo(retried.Done.Add(retried.ClockShift + ttl + history.ExpiryMargin(ttl)))
	r.expired = []agedKey{{untouched, retryExpired(t, untouched)}}
	if t.Contract.Retention.After != "" && retried.SameExecution(early) {
		r.expiredAfterRetry = []agedKey{{retried, retryOld(t, retried.Call)}}
	}
	if !t.Contract.Forbids(spec.SimultaneousDuplicates) {
		duplicates := t.Copies(raced.Retry().WithNewValues(), client.UsualWidth)
		r.raced, r.racers = raced, t.Together(client.OnLastByte, duplicates...)
	}
	return r
}

// lastSafeAge is the latest at which a key is surely alive when its retry arrives.
func lastSafeAge(ttl time.Duration) time.Duration { return ttl - history.ExpiryMargin(ttl)*5/4 }

// retryOld retries a key that may have expired.
func retryOld(t *T, call history.Call) *Exchange {
	return t.SendUntil(call.Retry(), func(x *Exchange) bool { return x.Refused() && !x.SaysBusy() })
}

// retryExpired retries a key that may execute again, which its unique values must not prevent.
func retryExpired(t *T, first *Exchange) *Exchange {
	x := retryOld(t, first.Call)
	if x.Refused() && t.Sample.HasUniques() && t.Contract.Retention.After == spec.ExpiredExecutes {
		return retryOld(t, first.WithNewValues())
	}
	return x
}
