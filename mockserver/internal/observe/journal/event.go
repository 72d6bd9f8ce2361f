package journal

import (
	"net/http"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

// Running is the outcome of a request that has no answer yet.
const Running seam.Outcome = "running"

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
	// Route tells operations apart even if their ids change. It is Operation by default.
	Route string
	// Key is the one that the client sent, unquoted; never one that the mock made up.
	Key string
	// Credential and Account say who called. Neither is ever shown.
	Credential, Account string
	// Fingerprint is equal for requests that the contract takes for the same. Zero means unknown.
	Fingerprint uint64
	Scenario    scenario.Scenario

	Outcome    seam.Outcome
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
