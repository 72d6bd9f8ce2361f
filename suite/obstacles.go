package suite

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/idemspec/idemspec/suite/internal/wire"
)

// How often a request is sent again before its obstacle is taken to be lasting.
const (
	limitedTries = 6
	tokenTries   = 3
)

// insist repeats a request that was not admitted, until a rate limit lets it in or a new token does.
func (t *trial) insist(once func() *exchange) *exchange {
	for limits, refusals := 0, 0; ; {
		x := once()
		retryAfter, _ := x.RetryAfter()
		switch {
		case t.limited(x) && retryAfter > t.longestPause():
			t.giveUp("the target's rate limit asks for a pause of %s; run again later, or raise --max-wait", retryAfter.Round(time.Second))
		case t.limited(x):
			if limits++; limits == limitedTries {
				return x
			}
			if t.slowsRun(x) {
				t.pacer.SlowDown(x.Sent, retryAfter)
			} else {
				t.sleep(cmp.Or(retryAfter, longPause))
			}
		case x.Status == http.StatusUnauthorized && x.as == nil && t.given.Token != nil:
			if refusals++; refusals == tokenTries {
				return x
			}
		default:
			return x
		}
	}
}

// slowsRun reports a 429 that speaks for the whole run. A duplicate's may speak only of its key.
func (s *session) slowsRun(x *exchange) bool {
	return s.limited(x) && (!x.contested || s.pacer.Paced())
}

// longestPause is the longest Retry-After that is waited out. Limits are often by the minute.
func (s *session) longestPause() time.Duration {
	return max(s.config.MaxWait, time.Minute) + time.Second
}

// silencesToGiveUp is how many requests in a row may go unanswered. A time-out counts double.
const silencesToGiveUp = 4

// unanswered ends a trial whose request got no answer, and the session if that has become the rule.
func (t *trial) unanswered(x *exchange) {
	t.proceed()
	weight := int32(1)
	switch {
	case errors.Is(x.Err, wire.ErrTimeout):
		weight = 2
	case x.dropped() && !x.gentle:
		weight = 0 // it may have been the suite's own load
	}
	if t.silences.Add(weight) >= silencesToGiveUp {
		t.giveUp("request after request got %s", t.describe(x))
	}
	t.disturbed("a request got %s", t.describe(x))
}
