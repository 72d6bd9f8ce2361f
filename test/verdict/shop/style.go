// Package shop is a correct order API that comes in many styles. It shares no code with the mock
// or the suite, so a failure that the suite reports of it is a false alarm.
//
// It serves POST /orders and /refunds, and GET /count. The item "broken" fails after its work began,
// and the item "slow" takes its time.
package shop

import (
	"net/http"
	"time"
)

// A Style is one way to be right. The zero Style reads an optional Idempotency-Key header, compares
// requests by meaning, lets duplicates wait, answers a conflict with 422 and stores errors.
type Style struct {
	// Key finds the key in a request.
	Key func(*http.Request, Fields) string
	// ValidKey narrows the keys that are taken. No key is longer than 255 bytes.
	ValidKey    func(string) bool
	KeyRequired bool
	// KeysPerRoute gives each route its own keys. Otherwise a key from another route is a conflict.
	KeysPerRoute bool
	// Public takes requests without credentials.
	Public bool

	// Validate refuses a request before it takes its key.
	Validate func(Fields) error
	// UniqueField names a field whose value no two orders may share.
	UniqueField string
	// Stock is how many orders can be made. Zero is no limit.
	Stock int
	// CompareBytes takes the fingerprint of the body as it was sent.
	CompareBytes bool
	// Conflict is the status for a used key with another request.
	Conflict     int
	ConflictText string
	// Busy is the status for a duplicate in flight, which otherwise waits.
	Busy int
	// RetryAfter is sent with Busy.
	RetryAfter string

	// Work is how long an execution takes.
	Work time.Duration
	// Background answers 202 at once, and works afterwards.
	Background Background
	// RollsBack undoes the work and frees the key when the caller goes away.
	RollsBack     bool
	ReleaseErrors bool
	// Retention is how long a result is kept. Zero is for ever.
	Retention time.Duration

	// Present words an order. It is called once, unless Rebuilds is set.
	Present  Presenter
	Rebuilds bool
	// Decorate adds the headers that belong to one answer, not to the result.
	Decorate func(header http.Header, replay bool)
	Gzip     bool

	// Rate and Burst limit the requests of an account.
	Rate  float64
	Burst int
	// Units is how far an execution moves the counter, by default 1, and Lag how much later.
	Units int
	Lag   time.Duration
	// Noise is the mean time between moves of the counter by other customers.
	Noise time.Duration
}

// Background says what a retry gets once work that was answered with 202 has ended.
type Background int

// The retry gets the same 202 again, or the finished order.
const (
	AlwaysAccepted Background = iota + 1
	AcceptedThenDone
)

// KeyInHeader reads the key from the named header.
func KeyInHeader(name string) func(*http.Request, Fields) string {
	return func(r *http.Request, _ Fields) string { return r.Header.Get(name) }
}

// KeyInQuery reads the key from the named query parameter.
func KeyInQuery(name string) func(*http.Request, Fields) string {
	return func(r *http.Request, _ Fields) string { return r.URL.Query().Get(name) }
}

// KeyInBody reads the key from the named field.
func KeyInBody(name string) func(*http.Request, Fields) string {
	return func(_ *http.Request, fields Fields) string { return fields.Text(name) }
}
