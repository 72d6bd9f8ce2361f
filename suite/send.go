package suite

import (
	"errors"
	"net/http"
	"time"

	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

const (
	firstPause = 25 * time.Millisecond
	longPause  = time.Second
	// errorTries is how often an error must come before it is believed.
	errorTries = 3
	// acceptedPatience is how long a 202 is polled where nobody promised that another answer follows.
	acceptedPatience = 1500 * time.Millisecond
)

// fresh returns a call with a new key.
func (t *trial) fresh(request *payload.Request) call {
	return call{request: request, key: t.keys.fresh()}
}

// try sends a call, past rate limits and expired tokens if it can, and returns whatever comes.
func (t *trial) try(c call) *exchange {
	account := t.ledger.account(c.ledgerKey())
	account.turn.Lock()
	defer account.turn.Unlock()
	return t.insist(func() *exchange { return t.transmit(false, c)[0] })
}

// send is like try, but ends the trial unless the request was admitted and answered.
func (t *trial) send(c call) *exchange {
	x := t.try(c)
	t.requireAdmission(x)
	return x
}

func (t *trial) requireAdmission(x *exchange) {
	switch {
	case !x.answered():
		t.unanswered(x)
	case t.limited(x):
		if t.lockouts.Add(1) == errorTries {
			t.giveUp("the target's rate limit does not let up: %s", t.describe(x))
		}
		t.undecided("a request was rate-limited %d times in a row: %s", limitedTries, t.describe(x))
	case x.Status == http.StatusUnauthorized && x.as == nil && x.request.URL().Path == t.sample.URL().Path:
		if t.ledger.opener(x.account) != nil && t.try(t.fresh(t.sample)).succeeded() {
			return // the credentials are good, so the 401 is what this key holds
		}
		if t.anonymous == nil {
			t.giveUp("the target wants credentials; give them with -H: %s", t.describe(x))
		}
		t.giveUp("the credentials were refused: %s; give valid ones with -H, or --token-cmd if they expire", t.describe(x))
	}
}

// start sends a first request, and sees it through if the target says to wait. It may be refused.
func (t *trial) start(c call) *exchange {
	x := t.send(c)
	if t.pending(x) || x.deferred() {
		return t.settle(c.retry())
	}
	return x
}

// seeThrough polls a request that was accepted until it has a result, which is to be compared with.
func (t *trial) seeThrough(accepted *exchange) *exchange {
	x := t.settle(accepted.retry())
	if !x.succeeded() {
		t.disturbed("a request that was accepted got no result: %s", t.describe(x))
	}
	return x
}

// execute gets a request executed under a new key.
func (t *trial) execute(request *payload.Request) *exchange {
	x := t.start(t.fresh(request))
	switch {
	case x.succeeded():
	case x.Status == http.StatusPaymentRequired:
		t.giveUp("the account's quota is spent: %s", t.describe(x))
	case x.refused():
		t.undecided("a valid request with a new key was refused: %s", t.describe(x))
	default:
		t.disturbed("a valid request with a new key failed: %s", t.describe(x))
	}
	return x
}

// establish executes a request and waits until its key replays, so that no refusal can mean "busy".
func (t *trial) establish(request *payload.Request) *exchange {
	first := t.execute(request)
	t.settle(first.retry())
	return first
}

// patience is how long a key may stay busy.
func (t *trial) patience() time.Duration {
	if lease := t.contract.InFlight.Lease; lease > 0 {
		return lease + longPause + t.timing.work
	}
	return t.config.MaxWait + t.timing.work
}

// settle retries as a good client would, until the call gets a result or its key has been busy too long.
func (t *trial) settle(c call) *exchange {
	return t.settleOn(c, func(x *exchange) bool { return x.succeeded() && !t.pending(x) })
}

func (t *trial) settleOn(c call, isResult func(*exchange) bool) *exchange {
	began, errs := time.Now(), 0
	deadline := began.Add(t.patience())
	for pause := firstPause; ; pause = min(2*pause, longPause) {
		// A server that makes duplicates wait shows a stuck key by never answering.
		c.patience = max(time.Until(deadline), 0) + 2*t.timing.whole + longPause
		x := t.try(c)
		if x.crashed() || !x.answered() && !errors.Is(x.Err, wire.ErrTimeout) {
			errs++
		} else if x.answered() {
			t.requireAdmission(x)
		}
		overdue := x.Sent.After(deadline) || !x.answered() && x.Done.After(deadline)
		if isResult(x) || overdue || errs == errorTries || t.isVerdict(x, began) {
			return x
		}
		t.sleep(min(t.pauseAfter(x, pause), time.Until(deadline)+time.Millisecond))
	}
}

// isVerdict reports an answer that waiting will not change.
func (t *trial) isVerdict(x *exchange, pollingSince time.Time) bool {
	if x.accepted() && !t.contract.InFlight.Pending && t.ledger.opener(x.account).accepted() {
		return time.Since(pollingSince) > acceptedPatience+t.timing.whole
	}
	// Some servers call a busy key a conflict, so that is believed only when the work must be over.
	return x.Status == http.StatusGone || t.saysConflict(x) && time.Since(pollingSince) > 2*longPause+2*t.timing.whole
}

// pauseAfter obeys Retry-After, unless that would let the key expire.
func (t *trial) pauseAfter(x *exchange, pause time.Duration) time.Duration {
	asked, _ := x.RetryAfter()
	if ttl := t.contract.Retention.TTL; ttl > 0 {
		asked = min(asked, ttl/4)
	}
	return max(pause, asked)
}

// ask sends a call whose key is known to be complete. It believes a refusal only when that repeats: the
// lock of the request before may outlive its answer by a moment.
func (t *trial) ask(c call) *exchange { return t.askUntil(c, t.saysConflict) }

func (t *trial) askUntil(c call, isFinal func(*exchange) bool) *exchange {
	settled := func(x *exchange) bool { return x.succeeded() && !t.pending(x) || isFinal(x) }
	for tries, pause := 1, firstPause; ; tries, pause = tries+1, 3*pause {
		switch x := t.send(c); {
		case t.saysBusy(x) && t.onlySoundsBusy(x):
			return x
		case t.saysBusy(x) || t.pending(x):
			return t.settleOn(c, func(x *exchange) bool { return settled(x) || x.refused() && !t.saysBusy(x) })
		case settled(x) || tries == errorTries:
			return x
		}
		t.sleep(pause)
	}
}

// onlySoundsBusy reports a conflict in words such as "key in use": it stands while the original replays.
func (t *trial) onlySoundsBusy(refusal *exchange) bool {
	original := t.ledger.opener(refusal.account)
	isChanged := original.request != refusal.request || original.as != refusal.as || refusal.extra != nil
	if !isChanged || !refusal.refused() || !t.send(original.retry()).succeeded() {
		return false
	}
	t.sleep(firstPause)
	return t.send(refusal.call).resembles(refusal)
}
