// Package seam names the steps that a request takes through the mock. The mock calls each step through
// [Steps], so a seeded fault can wrap or replace one, and the reference code knows nothing of faults.
package seam

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/idemspec/idemspec/mockserver/store"
	"github.com/idemspec/idemspec/spec"
)

// A Step either answers a request, or returns nil to let it go on.
type Step func(*Request) *Response

// Steps are the mock's seams. Each starts as the reference, and a change holds for every operation.
type Steps struct {
	// Contract edits a copy of each contract, whose defaults are filled in already. It must not change
	// the slices and maps in it, only replace them.
	Contract func(*spec.Contract)
	// Store also holds the clock.
	Store store.Store

	// Outermost wraps the whole server, with its CORS and its controls.
	Outermost func(http.Handler) http.Handler
	// A routed request takes the next five steps, and then Keyed or Unkeyed. An operation that only reads takes neither.

	// Authenticate sets Credential and Account.
	Authenticate Step
	// Limit applies the rate limit.
	Limit Step
	// Read sets Raw, to as much as came.
	Read Step
	// Validate sets Query, MediaType, Body, Schema, Files and Work.
	Validate Step
	// ReadKey sets Key, which stays empty if the request goes on without one.
	ReadKey Step
	// Keyed is the state machine. Unkeyed executes and bills, and keeps no answer. Both always answer.
	Keyed, Unkeyed Step

	// Scope returns the owner of the request's key.
	Scope func(*Request) string
	// Fingerprint hashes Path, Query, MediaType, Body and Files, as the contract compares them.
	Fingerprint func(*Request) store.Fingerprint
	// Claim builds a claim, with a new execution id, from the two above.
	Claim func(*Request) store.Claim
	// Run takes a New record to its answer: it executes, commits or releases, and presents.
	Run func(*Request, store.Record) *Response
	// Execute does the work, with its delay, and commits nothing. An execution that fails is an outcome
	// with an error status; an error means that the work was cancelled, or that the store is down.
	Execute func(*Request, store.Record) (store.Outcome, error)
	// Present turns a Complete record into the first answer or a replay, with the contract's headers.
	Present func(r *Request, record store.Record, replayed bool) *Response
	// Refuse makes an error in the API's shape.
	Refuse func(r *Request, answer spec.Answer, message string) *Response
	// Write sends the answer.
	Write func(http.ResponseWriter, *Request, *Response)
}

// A Request is an HTTP request, and what the steps have learnt of it. A copy may be changed and passed on.
type Request struct {
	HTTP *http.Request
	// Context has the values of the HTTP request's context, but does not end with its connection.
	Context   context.Context
	Operation *spec.Operation
	// Contract is the one that the mock obeys. It is nil if the operation takes no key.
	Contract *spec.Contract
	// Path lacks the base path, and Variables has the values of its variables.
	Path      string
	Variables map[string]string

	Credential, Account string

	Raw       []byte
	Query     url.Values
	MediaType string
	// Body is decoded JSON, a decoded form, the bytes of any other media type, or nil.
	Body any
	// Schema is the one that the document declares for the body, or nil.
	Schema *openapi3.Schema
	// Files are those of a multipart body. In Body, each is only its name.
	Files []File
	Work  Work

	Key string

	// Private is for the mock's own steps.
	Private any
}

// A File is an upload.
type File struct {
	Field, Name string
	Data        []byte
}

// Work says how a request's execution will go.
type Work struct {
	// Cost is what it is billed, unless it fails.
	Cost  int64
	Delay time.Duration
	Fails bool
}

// A Response is an answer, and what it means. Its header is its own, but its body may be shared.
type Response struct {
	store.Response
	Outcome Outcome
	// Execution is the id of the execution whose result it is, if any.
	Execution string
	// Message says why a request was refused.
	Message string
}

// An Outcome is what the mock did with a request.
type Outcome string

// The outcomes.
const (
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
