// Package store keeps what the mock must not forget: keys, their results, charges and created objects.
//
// An execution is claimed, renewed while it works, and then committed or released. The claim is the only
// place where a key is decided, and the commit the only place where anything is billed or created. So a
// crash leaves a key either complete and billed once, or free and unbilled.
//
// [Memory] lives here. The SQL stores are subpackages, so that importing this one links no driver.
package store

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// A Store is safe for concurrent use, and each of its methods is atomic.
//
// An error other than this package's means that the store is out of order: answer 503 and execute nothing.
// Bodies that a store returns may be shared, and must not be changed.
type Store interface {
	// Claim takes a free key and returns a New record, or else returns the record that holds the key.
	// Only a free key can fail with ErrQuota or ErrFull, and it then stays free.
	Claim(ctx context.Context, claim Claim) (Record, error)
	// Renew extends the lease of a running execution from now, or fails with ErrLost.
	Renew(ctx context.Context, execution string, lease time.Duration) error
	// Commit ends a running execution, keeping its whole outcome or none of it, and returns the Complete
	// record. It fails with ErrLost or ErrFull. After any error, call Release.
	Commit(ctx context.Context, execution string, outcome Outcome) (Record, error)
	// Release frees the key and the reserved quota of an execution, if it is still running.
	Release(ctx context.Context, execution string) error
	// Wait returns once an execution is not running, in any process. Claim again to learn how it ended.
	Wait(ctx context.Context, execution string) error

	// Used returns the sum of an account's charges.
	Used(ctx context.Context, account string) (int64, error)
	ObjectReader

	// Now reads the clock by which results and objects expire. Leases run on real time.
	Now(ctx context.Context) (time.Time, error)
	// Advance moves that clock forward for everyone who shares the store, and reads it.
	Advance(ctx context.Context, by time.Duration) (time.Time, error)
	// Sweep gives back the space of whatever has expired, which is never served in any case.
	Sweep(ctx context.Context) error
	// Reset forgets everything and sets the clock right. Running executions are lost.
	Reset(ctx context.Context) error
	// Forget removes the keys, charges and objects of the accounts that [InNamespace] put in a namespace. Their
	// running executions are lost. All else goes on as it was, and so does the clock, which namespaces share.
	// It fails with ErrNoNamespace for the empty one, which only Reset clears.
	Forget(ctx context.Context, namespace string) error
	// Close frees the store's connections.
	Close() error
}

// An ObjectReader reads what executions have created.
type ObjectReader interface {
	// Object returns the body of an object. If there is none it fails with ErrNotFound, or with
	// ErrRunning if id names a running execution of the account.
	Object(ctx context.Context, account, collection, id string) ([]byte, error)
	// Objects returns the bodies of a collection's objects, oldest first.
	Objects(ctx context.Context, account, collection string) ([][]byte, error)
}

// The errors of a store that is working.
var (
	ErrQuota    = errors.New("the quota is spent")
	ErrFull     = errors.New("the storage is full")
	ErrLost     = errors.New("the execution has lost its claim")
	ErrNotFound = errors.New("no such object")
	ErrRunning  = errors.New("the execution is still running")

	ErrNoNamespace = errors.New("no namespace was named")
)

// The errors of opening a SQL store with a bad secret.
var (
	ErrWrongSecret = errors.New("the secret is not the one that this store was made with")
	ErrWeakSecret  = errors.New("the secret must have at least 16 characters")
)

// A Key is an idempotency key with the space in which it is unique.
type Key struct {
	// Owner is the credential or the account, whichever the contract scopes keys by.
	Owner     string
	Operation string
	// Value is what the client sent. With none the execution is unkeyed: its claim is always New,
	// and its commit bills and creates but keeps no response.
	Value string
}

// A Fingerprint is a hash of all that makes two requests the same.
type Fingerprint = [32]byte

// A Claim asks for the right to execute a request.
type Claim struct {
	Key Key
	// LegacyOperations are other values that Key.Operation may have in the records of the first release.
	// A store that outlives its process looks for the key under these too.
	LegacyOperations []string
	Fingerprint      Fingerprint
	// Execution is an id that no other claim has ever had. It is the proof of ownership: once the
	// key has passed to another execution, this one cannot commit.
	Execution string
	// Lease is how long the claim holds unless it is renewed.
	Lease time.Duration

	// Account pays for the execution and owns its objects. Its namespace is also that of the key.
	Account string
	// Reserve is how much of the quota is set aside while the execution runs.
	Reserve int64
	// Quota is the most that the account's charges and reservations may add up to. Zero is no limit.
	Quota int64

	Retention Retention
}

// Retention says how long a result is kept, and what follows.
type Retention struct {
	TTL time.Duration
	// FromCompletion counts TTL from the commit, and not from the claim.
	FromCompletion bool
	// Refuse keeps an Expired record for good. Otherwise the key becomes free.
	Refuse bool
}

// ExpiresAt says when the result of an execution expires.
func (r Retention) ExpiresAt(claimed, committed time.Time) time.Time {
	if r.FromCompletion {
		return committed.Add(r.TTL)
	}
	return claimed.Add(r.TTL)
}

// A State is what a claim found.
type State int

// The states of a key.
const (
	New      State = iota + 1 // it was free, and now belongs to the caller
	Running                   // another execution holds it
	Complete                  // it has a response to replay
	Expired                   // its response is gone, and it must not execute again
)

func (s State) String() string {
	return [...]string{"unknown", "new", "running", "complete", "expired"}[s]
}

// A Record describes the execution that holds a key.
type Record struct {
	State       State
	Execution   string
	Fingerprint Fingerprint
	// Started is when the key was claimed, by the store's clock.
	Started time.Time

	// Expires and Bill are set once the execution has committed.
	Expires time.Time
	Bill    Bill
	// Response is set while the record is Complete.
	Response Response
}

// A Bill is an execution's charge, and how its account stood just after it.
type Bill struct {
	Charge, Used, Quota int64
}

// A Response is an HTTP answer, as it is replayed.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// An Outcome is all that an execution leaves behind.
type Outcome struct {
	Response Response
	// Charge takes the place of the reservation, and is billed even if it is larger.
	Charge  int64
	Objects []Object
	Limits  Limits
	// Redo is set if the outcome depends on stored objects, which another execution may change before the commit.
	// The commit then calls it while no other commit of the account can run, and keeps what it returns instead.
	// The Limits stay. It must use only the reader that it is given, and may be called more than once.
	Redo func(ObjectReader) (Outcome, error)
}

// An Object is something that an execution created, changed or deleted.
type Object struct {
	Collection, ID string
	// Body replaces that of an object with the same id, which keeps its place in the list. Nil deletes it.
	Body []byte
	// TTL is how long the object is kept. Zero is until a reset.
	TTL time.Duration
}

// Limits bound the bytes of stored response bodies: of one, of an account's, and of all.
// Zero is no limit. An expired body counts until it is swept.
type Limits struct {
	Result, Account, Total int64
}

// Admit reports whether a body fits beside those that its account, and all accounts, have stored.
func (l Limits) Admit(body, account, total int64) bool {
	return within(body, l.Result) && within(account+body, l.Account) && within(total+body, l.Total)
}

func within(amount, limit int64) bool { return limit == 0 || amount <= limit }
