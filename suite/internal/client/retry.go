package client

import (
	"net/http"
	"slices"
	"time"

	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

// acceptedPatience is how long a 202 is polled where nobody promised that another answer follows.
const acceptedPatience = 1500 * time.Millisecond

// A Condition says whether an answer is the one that is waited for.
type Condition = func(*history.Exchange) bool

// NewCall returns a call with a new key.
func (c *Client) NewCall(request *payload.Request) history.Call {
	return history.Call{Request: request, Key: c.Target.Keys.Fresh()}
}

// Send returns the target's answer to a call, once that is neither "busy" nor "pending". Under a used key, a
// refusal must be final or else come three times: the lock of an earlier request may outlive its answer a moment.
func (s *Sender) Send(call history.Call, isFinal Condition) (*history.Exchange, error) {
	if s.Ledger.state(call.Slot()).opener == nil {
		return s.sendFirst(call)
	}
	isSettled := func(x *history.Exchange) bool { return x.Completed() || isFinal(x) }
	for tries, pause := 1, ShortPause; ; tries, pause = tries+1, 3*pause {
		x, err := s.Once(call)
		if err != nil {
			return nil, err
		}
		if x.SaysBusy() || x.Pending() {
			if isConflict, err := s.onlySoundsBusy(x); isConflict || err != nil {
				return x, err
			}
			return s.Retry(call, func(x *history.Exchange) bool { return isSettled(x) || x.Refused() && !x.SaysBusy() })
		}
		if isSettled(x) || x.GatewayError() || tries == Tries {
			return x, nil
		}
		if err := s.Sleep(pause); err != nil {
			return nil, err
		}
	}
}

func (s *Sender) sendFirst(call history.Call) (*history.Exchange, error) {
	x, err := s.Once(call)
	if err != nil || call.Key == "" {
		return x, err
	}
	// If a gateway lost the first try's answer, this one may have met that try at work.
	metOwnTry := x.Opener != nil && x.Opener != x && (x.SaysBusy() || x.Status == http.StatusConflict)
	if x.Pending() || x.Deferred() || metOwnTry {
		return s.Retry(call, (*history.Exchange).Completed)
	}
	return x, nil
}

// onlySoundsBusy reports a conflict in words such as "key in use": it stands while the original replays.
func (s *Sender) onlySoundsBusy(refusal *history.Exchange) (bool, error) {
	original := refusal.Opener
	isChanged := original.Request != refusal.Request || original.Caller != refusal.Caller || refusal.ExtraHeader != nil
	if !isChanged || !refusal.Refused() {
		return false, nil
	}
	if replay, err := s.Once(original.Retry()); err != nil || !replay.Succeeded() {
		return false, err
	}
	if err := s.Sleep(ShortPause); err != nil {
		return false, err
	}
	again, err := s.Once(refusal.Call)
	return err == nil && again.Resembles(refusal), err
}

// Retry repeats a call as a good client would, also after a refusal, until the condition holds or the key has been
// busy too long. It returns what came last.
func (s *Sender) Retry(call history.Call, isResult Condition) (*history.Exchange, error) {
	began, errs := time.Now(), 0
	deadline := began.Add(s.patience())
	for pause := ShortPause; ; pause = min(2*pause, LongPause) {
		// A server that makes duplicates wait shows a stuck key by never answering.
		call.Patience = max(time.Until(deadline), 0) + 2*s.Timing.Whole + LongPause
		x, err := s.attempt(call)
		switch {
		case err != nil:
		case x.GatewayError() && !call.Fails:
			errs = Tries // it was repeated already
		case x.Crashed() || !x.Answered() && !x.TimedOut():
			errs++
		case x.Answered():
			err = s.requireAdmission(x)
		}
		if err != nil {
			return nil, err
		}
		isOverdue := x.Sent.After(deadline) || !x.Answered() && x.Done.After(deadline)
		if isResult(x) || isOverdue || errs >= Tries || s.willNotChange(x, time.Since(began)) {
			return x, nil
		}
		if err := s.Sleep(min(s.pauseAfter(x, pause), time.Until(deadline)+time.Millisecond)); err != nil {
			return nil, err
		}
	}
}

// patience is how long a key may stay busy.
func (c *Client) patience() time.Duration {
	if lease := c.Target.Contract.InFlight.Lease; lease > 0 {
		return lease + LongPause + c.Timing.Work
	}
	return c.Target.Config.MaxWait + c.Timing.Work
}

// willNotChange reports an answer that more waiting will not change.
func (c *Client) willNotChange(x *history.Exchange, polled time.Duration) bool {
	if x.Accepted() && !c.Target.Contract.InFlight.Pending && x.Opener.Accepted() {
		return polled > acceptedPatience+c.Timing.Whole
	}
	// Some servers call a busy key a conflict, so that is believed only when the work must be over.
	isLasting := x.SaysConflict() || x.Resembles(c.API.UsedParent) ||
		slices.Contains([]int{http.StatusNotFound, http.StatusForbidden}, x.Status)
	return x.Status == http.StatusGone || isLasting && polled > 2*LongPause+2*c.Timing.Whole
}

// pauseAfter obeys Retry-After, unless that would let the key expire.
func (c *Client) pauseAfter(x *history.Exchange, pause time.Duration) time.Duration {
	asked, _ := x.RetryAfter()
	if ttl := c.Target.Contract.Retention.TTL; ttl > 0 {
		asked = min(asked, ttl/4)
	}
	return max(pause, asked)
}
