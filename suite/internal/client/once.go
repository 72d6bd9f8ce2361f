package client

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"github.com/idemspec/idemspec/suite/internal/history"
)

const (
	// limitedTries is how often a request meets a rate limit before that is taken to be lasting.
	limitedTries = 6
	// gatewayTries is how often it meets a gateway's error, over about two and a half seconds. Where each try may
	// have executed, it is costlyGatewayTries.
	gatewayTries, costlyGatewayTries = 8, 4
	// unansweredToGiveUp is how many requests in a row may go unanswered. A time-out counts double.
	unansweredToGiveUp = 4
)

// Once gets a call to its key once: it repeats the call only if a rate limit, an expired token or a gateway stood
// in the way. Unless the call expects trouble, it is an error if no answer comes.
func (s *Sender) Once(call history.Call) (*history.Exchange, error) {
	x, err := s.attempt(call)
	switch {
	case err != nil:
		return nil, err
	case call.Risk != "":
		return x, s.checkHealthAfter(x)
	case call.ExpectsTrouble() && !call.Fails:
		return x, nil
	}
	return x, s.requireAdmission(x)
}

// attempt is like Once, but returns whatever came last.
func (s *Sender) attempt(call history.Call) (*history.Exchange, error) {
	turn := &s.Ledger.record(call.Slot()).turn
	turn.Lock()
	defer turn.Unlock()
	return s.pastObstacles(func() (*history.Exchange, error) {
		if latest := s.Ledger.state(call.Slot()).latest; latest != nil && call.Key == "" {
			call = call.WithNewValues() // without a key, each try is a request of its own
		} else if spacing := s.Target.Contract.Probes.Spacing; latest != nil && spacing > 0 {
			_ = s.Sleep(spacing - time.Since(latest.Done)) // Together reports the interruption
		}
		exchanges, err := s.Together(AsAWhole, call)
		return cmp.Or(exchanges...), err
	})
}

// pastObstacles repeats a request that did not get through, and returns what came last.
func (s *Sender) pastObstacles(send func() (*history.Exchange, error)) (*history.Exchange, error) {
	limits, renewals, breakdowns := 0, 0, 0
	for {
		x, err := send()
		if err != nil || x.Unpaced {
			return x, err
		}
		again := false
		switch {
		case x.RateLimited():
			if limits++; limits < limitedTries {
				again, err = true, s.awaitLimit(x)
			}
		case s.mayMeanExpiredToken(x):
			// A 403 can mean many things, so it is repeated only once, and only with another token.
			if renewals++; renewals == 1 || renewals < Tries && x.Status == http.StatusUnauthorized {
				again, err = s.RenewToken(x.Token)
				again = again || x.Status == http.StatusUnauthorized
			}
		case x.GatewayError() && !x.ExpectsTrouble():
			if breakdowns++; breakdowns < s.gatewayTriesFor(x) {
				again, err = true, s.Sleep(min(ShortPause<<(breakdowns-1), LongPause))
			}
		}
		if !again || err != nil {
			return x, err
		}
	}
}

func (c *Client) mayMeanExpiredToken(x *history.Exchange) bool {
	isDenied := x.Status == http.StatusUnauthorized || x.Status == http.StatusForbidden && !x.SaysConflict()
	return isDenied && x.Caller == history.Owner && x.Token != ""
}

func (c *Client) gatewayTriesFor(x *history.Exchange) int {
	if x.Slot() != "" && x.Status != http.StatusServiceUnavailable && c.Ledger.state(x.Slot()).completed == nil {
		return costlyGatewayTries
	}
	return gatewayTries
}

func (s *Sender) awaitLimit(x *history.Exchange) error {
	retryAfter, _ := x.RetryAfter()
	switch {
	case retryAfter > s.longestPause():
		return s.GiveUp("the target's rate limit asks for a pause of %s; run again later, or raise --max-wait",
			retryAfter.Round(time.Second))
	case s.slowsRun(x):
		s.shared.Pacer.SlowDown(x.Sent, retryAfter)
		return nil
	}
	return s.Sleep(cmp.Or(retryAfter, LongPause))
}

// requireAdmission returns an error unless a request got as far as its key, and an answer came.
func (s *Sender) requireAdmission(x *history.Exchange) error {
	isOwnRequest := x.Caller == history.Owner && x.Request.URL().Path == s.Target.Sample.URL().Path
	switch {
	case !x.Answered():
		return s.Unanswered(x)
	case x.RateLimited() && s.network.lockouts.Add(1) >= Tries:
		return s.GiveUp("the target's rate limit does not let up: %s", x)
	case x.RateLimited():
		return fmt.Errorf("a request was rate-limited %d times in a row: %s", limitedTries, x)
	case x.Status != http.StatusUnauthorized || !isOwnRequest:
		return nil
	}
	if x.Opener != nil {
		if control, err := s.attempt(s.NewCall(s.Target.Sample)); err != nil || control.Succeeded() {
			return err // the credentials are good, so the 401 is what this key holds
		}
	}
	if !s.Target.HasCaller(history.Anonymous) {
		return s.GiveUp("the target wants credentials; give them with -H: %s", x)
	}
	return s.GiveUp("the credentials were refused: %s; give valid ones with -H, or --token-cmd if they expire", x)
}

// Unanswered returns the error of a request that got no answer, and halts the client if that has become the rule.
func (s *Sender) Unanswered(x *history.Exchange) error {
	weight := int32(1)
	if x.TimedOut() {
		weight = 2
	}
	if s.Err() != nil || s.network.unanswered.Add(weight) >= unansweredToGiveUp {
		return s.GiveUp("request after request got %s", x)
	}
	return Temporaryf("a request got %s", x)
}

// checkHealthAfter replays a finished key after a risky request, and halts the client if the target is down.
func (s *Sender) checkHealthAfter(risky *history.Exchange) error {
	x, err := s.NewSender(s.Context).attempt(s.HealthCheck)
	if err != nil || x.Answered() && !x.Crashed() && !x.MeansLimit {
		return err
	}
	return s.Overrule(fmt.Errorf("the target went down after it was sent %s, so the run stopped: it then gave %s",
		risky.Risk, x))
}
