package journal

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

// The outcomes beside those of the mock's steps.
const (
	// Running has no answer yet.
	Running seam.Outcome = "running"
	// Unknown may have been executed or not: a proxy cannot always tell.
	Unknown seam.Outcome = "unknown"
)

// An Event is one request and what came of it.
type Event struct {
	// ID is set by the journal.
	ID uint64
	// Start and End are on the wall clock, which the controls do not move.
	Start, End time.Time
	// Request is read when the event is recorded, and not kept.
	Request *http.Request
	// Body is the request's. The journal keeps it, so it must not change.
	Body []byte
	// Partial says that Body is only the start of the body.
	Partial bool
	// Operation is the id of the operation, if a route matched, and Keyed says that it takes a key.
	Operation string
	Keyed     bool
	// MayTakeKey says that a proxy has seen no key on this kind of write: it may be a payment, or only a login.
	MayTakeKey bool
	// Route tells operations apart even if their ids change. It is Operation by default.
	Route string
	// Key is the one that the client sent, unquoted; never one that the mock made up.
	Key string
	// RefusedKey is what stood in the key's place in a request that was refused before Key was set. KeyUnread says
	// that the place is a body which was not read. Both are only for show: the audit and the rules ignore them.
	RefusedKey string
	KeyUnread  bool
	// Credential and Account say who called. Neither is ever shown.
	Credential, Account string
	// Fingerprint is equal for requests that the contract takes for the same. Zero means unknown.
	Fingerprint uint64
	// Contract says how a conflict differs from the request that has its key. Without one, any other spelling counts.
	Contract Comparer
	// Scenario is what steered the request, and Rule is the id of the rule that chose it, if one did.
	Scenario scenario.Scenario
	Rule     int
	// Named says that a rule chose the request by its route.
	Named bool

	Outcome    seam.Outcome
	Status     int
	RetryAfter time.Duration
	// Message says why a request was refused, or why its outcome is unknown.
	Message string
	// Notice says that the request has a key which its operation does not take, and how to cure that.
	Notice string
	// Reached says that the request got to the API's own logic: past the mock's checks, or to the upstream.
	Reached bool
	// Executed says that this request started an execution, and Charged is what that was billed.
	Executed bool
	Charged  int
	// KeyTaken is when that execution took its key, by the API's clock, and Retention is how long it keeps it.
	KeyTaken  time.Time
	Retention time.Duration
	// Response is the body of the API's answer, or its start. The journal may keep it, so it must not change.
	Response []byte
	// Result is the id of what the answer is about.
	Result string
	// SecondResultOf is the request to which an upstream gave another result under the same key.
	SecondResultOf uint64
	// Held says that the work is over, and its answer is being held back.
	Held bool
	// Lost says that the connection was cut, or a gateway's error sent in place of the answer. Abandoned says that
	// the client left first.
	Lost, Abandoned bool

	// counted says that its work is in the totals.
	counted bool
}

// SentKey returns the key that the client sent, valid or not.
func (e *Event) SentKey() string { return cmp.Or(e.Key, e.RefusedKey) }

// IsOpen reports whether the client is still waiting.
func (e *Event) IsOpen() bool { return e.Outcome == Running || e.Held }

// Answered reports whether the client got the answer.
func (e *Event) Answered() bool { return !e.IsOpen() && !e.Lost && !e.Abandoned }

// RequestTarget returns the path and the query of the request, as they were sent.
func (e *Event) RequestTarget() string {
	if target := e.Request.RequestURI; strings.HasPrefix(target, "/") {
		return target
	}
	return e.Request.URL.RequestURI()
}
