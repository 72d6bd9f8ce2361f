package journal

import (
	"net/http"
	"time"

	"github.com/idemspec/idemspec/mockserver/internal/scenario"
)

// An Outcome is what the mock did with a request.
type Outcome string

// The outcomes.
const (
	// Running is a request that has no answer yet.
	Running Outcome = "running"
	// Executed did the work, and Failed tried to.
	Executed Outcome = "executed"
	Failed   Outcome = "failed"
	// Replayed got a stored result, which may be an error.
	Replayed Outcome = "replayed"
	// Conflict used a key that belongs to another request.
	Conflict Outcome = "conflict"
	// InProgress was refused because its key is still being executed.
	InProgress Outcome = "in-progress"
	// Pending got 202 while the work goes on.
	Pending Outcome = "pending"
	// Expired was refused because its key is too old.
	Expired Outcome = "expired"
	// Rejected took no key: it was invalid, unauthorized, unpaid or rate-limited, or the mock was unavailable.
	Rejected Outcome = "rejected"
	// Dropped lost its connection before it had another outcome.
	Dropped Outcome = "dropped"
	// Served only read something.
	Served Outcome = "served"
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
	// Operation is the id of the operation, if a route matched, and Keyed says that it takes a key.
	Operation string
	Keyed     bool
	// Key is the one that the client sent, unquoted; never one that the mock made up.
	Key string
	// Credential and Account say who called. Neither is ever shown.
	Credential, Account string
	// Fingerprint is equal for requests that the contract takes for the same. Zero means unknown.
	Fingerprint uint64
	Scenario    scenario.Scenario

	Outcome    Outcome
	Status     int
	RetryAfter time.Duration
	// Message says why a request was refused.
	Message string
	// Executed says that this request started an execution, and Charged is what that was billed.
	Executed bool
	Charged  int
	// Lost says that the mock cut the connection, and Abandoned that the client left before the answer.
	Lost, Abandoned bool
}

// Answered reports whether the client got an answer.
func (e *Event) Answered() bool { return e.Outcome != Running && !e.Lost && !e.Abandoned }
