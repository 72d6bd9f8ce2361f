package audit

import (
	"cmp"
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
	key, site, page, notice        string
	outcome                        seam.Outcome
	status, gateway                int
	retryAfter                     time.Duration
	setback                        setback
	executed, answered, abandoned  bool
	opaqueCredential               bool
}

func attemptOf(e *journal.Entry) *attempt {
	return &attempt{
		id: e.ID, caller: e.Caller, bytes: e.Bytes, fingerprint: e.Fingerprint, secondResultOf: e.SecondResultOf,
		start: e.Start, end: e.End,
		operation: e.Operation, route: e.Route, key: e.Key, site: e.Site, page: e.Page, notice: e.Notice,
		outcome: e.Outcome, status: e.Status, gateway: e.Scenario.Drop.Gateway(), retryAfter: e.RetryAfter,
		setback: setbackOf(e), executed: e.Executed, answered: e.Answered(), abandoned: e.Abandoned,
		opaqueCredential: e.OpaqueCredential,
	}
}

// asksAs reports whether two attempts ask for the same thing, keys aside.
func (a *attempt) asksAs(b *attempt) bool {
	return (a.bytes == b.bytes || a.fingerprint != 0 && a.fingerprint == b.fingerprint) && a.route == b.route
}

// differsFrom reports whether two attempts are known to ask for different things.
func (a *attempt) differsFrom(b *attempt) bool {
	return a.fingerprint != 0 && b.fingerprint != 0 && !a.asksAs(b)
}

// equals reports whether one client asked for the same thing twice.
func (a *attempt) equals(b *attempt) bool {
	return a.asksAs(b) && a.caller == b.caller && a.site == b.site
}

// A setback is an end that calls for a retry with the same key. Clients often have other code for each.
type setback struct {
	kind   setbackKind
	status int
}

type setbackKind int

const (
	noSetback   setbackKind = iota
	lost                    // the connection broke
	timedOut                // the client had no answer in time
	serverError             // an error came that does not say whether the work was done
	busy                    // the key is being executed
	refused                 // nothing was done; come back later
)

func setbackOf(e *journal.Entry) setback {
	gateway := e.Scenario.Drop.Gateway()
	switch {
	case e.IsOpen():
	case e.MayTakeKey && !e.Named: // nothing says that it is unsafe to repeat
	case e.Outcome == seam.Rejected && e.Status == http.StatusBadGateway: // a proxy's upstream is down
	case e.Abandoned, e.Lost && e.Scenario.Hold > 0:
		return setback{kind: timedOut}
	case gateway != 0, e.Outcome == journal.Unknown && e.Status >= http.StatusInternalServerError:
		return setback{serverError, cmp.Or(gateway, e.Status)}
	case e.Lost:
		return setback{kind: lost}
	case e.Outcome == seam.InProgress:
		return setback{kind: busy}
	case e.Outcome == seam.Rejected && (e.Status == http.StatusTooManyRequests || e.RetryAfter > 0):
		return setback{refused, e.Status}
	}
	return setback{}
}

// hasResult reports whether the client learnt what came of its key, or where to ask.
func (a *attempt) hasResult() bool {
	return a.answered && (a.outcome == seam.Executed || a.outcome == seam.Replayed || a.outcome == seam.Pending)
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
	case a.setback.kind == timedOut:
		return fmt.Sprintf("had no answer for %v", between(a.start, a.end))
	case a.gateway != 0:
		return fmt.Sprintf("got %d in place of its answer", a.gateway)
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
