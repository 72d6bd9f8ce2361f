package audit

import (
	"fmt"
	"net/http"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
)

// slack is how far the client's timers and the mock's view of them may differ.
const slack = 50 * time.Millisecond

// An attempt is what the audit remembers of a request. It holds no body, so that memory stays bounded.
type attempt struct {
	id, caller, bytes, fingerprint uint64
	secondResultOf                 uint64
	start, end                     time.Time
	operation, route               string
	key, site, page                string
	outcome                        seam.Outcome
	status, gateway                int
	retryAfter                     time.Duration
	executed, answered, abandoned  bool
	// suspected says that it was taken for a retry under a new key.
	suspected bool
}

func attemptOf(e *journal.Entry) *attempt {
	return &attempt{
		id: e.ID, caller: e.Caller, bytes: e.Bytes, fingerprint: e.Fingerprint, secondResultOf: e.SecondResultOf,
		start: e.Start, end: e.End,
		operation: e.Operation, route: e.Route, key: e.Key, site: e.Site, page: e.Page,
		outcome: e.Outcome, status: e.Status, gateway: e.Scenario.Drop.Gateway(), retryAfter: e.RetryAfter,
		executed: e.Executed, answered: e.Answered(), abandoned: e.Abandoned,
	}
}

// equals reports whether one client asked for the same thing twice, keys aside.
func (a *attempt) equals(b *attempt) bool {
	return (a.bytes == b.bytes || a.fingerprint != 0 && a.fingerprint == b.fingerprint) &&
		a.caller == b.caller && a.route == b.route && a.site == b.site
}

// A setback is an end that calls for a retry with the same key.
type setback int

const (
	noSetback setback = iota
	lost              // no answer came
	busy              // the key is being executed
	refused           // nothing was done; come back later
)

func (a *attempt) setback() setback {
	switch {
	case !a.answered:
		return lost
	case a.outcome == seam.InProgress:
		return busy
	case a.outcome == seam.Rejected && (a.status == http.StatusTooManyRequests || a.retryAfter > 0):
		return refused
	}
	return noSetback
}

// isFinalError reports whether sending the same again can only bring the same error.
func (a *attempt) isFinalError() bool {
	return a.answered && (a.outcome == seam.Conflict || a.outcome == seam.Expired ||
		a.outcome == seam.Replayed && a.status >= http.StatusBadRequest)
}

func (a *attempt) String() string {
	if a.key == "" {
		return fmt.Sprintf("#%d (no key)", a.id)
	}
	return fmt.Sprintf("#%d (key %.64q)", a.id, a.key)
}

// ending says how the attempt ended, in words that follow its name.
func (a *attempt) ending() string {
	switch {
	case a.abandoned:
		return "was given up before its answer"
	case a.gateway != 0:
		return fmt.Sprintf("got a gateway's %d in place of its answer", a.gateway)
	case !a.answered && a.executed:
		return "was executed, and its response was lost"
	case !a.answered:
		return "got no answer"
	case a.outcome == seam.InProgress:
		return fmt.Sprintf("got %d, in progress", a.status)
	}
	return fmt.Sprintf("got %d", a.status)
}

func between(from, to time.Time) time.Duration {
	gap := max(to.Sub(from), 0)
	if gap >= time.Second {
		return gap.Round(100 * time.Millisecond)
	}
	if gap >= 10*time.Millisecond {
		return gap.Round(time.Millisecond)
	}
	return gap.Round(10 * time.Microsecond)
}
