// Package history holds what was sent and what came back, and says what it means. It sends nothing and reads no
// clock, so all of it can be tested on written histories.
package history

import (
	"cmp"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

// A Caller is who makes a request.
type Caller string

// The callers. The owner is the one whose credentials the sample has.
const (
	Owner       Caller = ""
	OtherTenant Caller = "another tenant"
	SameAccount Caller = "the same account's other credential"
	Anonymous   Caller = "no credentials"
	Impostor    Caller = "wrong credentials"
)

// A Call is a request to make.
type Call struct {
	Request *payload.Request
	Key     string
	// Keyless leaves the key out.
	Keyless bool
	// Salt, if set, takes the key's place in the ledger and as the source of the request's unique values.
	Salt string
	// SharedParent, if set, is the owner's parent that the call acts on, in place of one that is made for it.
	SharedParent string
	// KeepsValues gives it the unique values of its own key, and not those that go with that parent.
	KeepsValues bool
	Caller      Caller
	// ExtraHeader is added to the request's own.
	ExtraHeader http.Header

	// Fails says that an error is this request's execution, and not a refusal of it.
	Fails bool
	// Risk names what makes the request a danger to a weak target. The target's health is checked after it.
	Risk string
	// Optional says that the check can go on without an answer.
	Optional bool
	// Unpaced sends it at once and only once, whatever the target has asked.
	Unpaced bool
	Cut     wire.Cut
	// Patience, if set, is how long to wait for the answer.
	Patience time.Duration
	// Delay and OnAnswer place the request within a race.
	Delay    time.Duration
	OnAnswer bool
}

// WithoutKey returns a call that has no key at all.
func WithoutKey(request *payload.Request) Call {
	return Call{Request: request, Keyless: true, Salt: uuid.NewString()}
}

// WithEmptyKey returns a call whose key is the empty text.
func WithEmptyKey(request *payload.Request) Call {
	return Call{Request: request, Salt: uuid.NewString()}
}

// Retry returns the call as a client would repeat it.
func (c Call) Retry() Call {
	return Call{
		Request: c.Request, Key: c.Key, Keyless: c.Keyless, Salt: c.Salt, SharedParent: c.SharedParent,
		KeepsValues: c.KeepsValues, Caller: c.Caller, Fails: c.Fails,
	}
}

// With returns a retry that has another request under the same key.
func (c Call) With(request *payload.Request) Call {
	other := c.Retry()
	other.Request, other.Fails = request, false
	return other
}

// By returns a retry that someone else makes.
func (c Call) By(caller Caller) Call {
	other := c.Retry()
	other.Caller = caller
	return other
}

// WithNewValues returns the call with new unique values, for a key that is expected to execute a second time.
func (c Call) WithNewValues() Call {
	if c.Request.HasUniques() || c.Key == "" {
		c.Salt, c.SharedParent = uuid.NewString(), ""
	}
	return c
}

// OnParentOf returns the call, acting on what the set-up made for another. Without a set-up, that changes nothing.
func (c Call) OnParentOf(other Call) Call {
	c.SharedParent, _ = other.ParentID()
	return c
}

// ParentID is the same for all the calls that act on one parent, which belongs to the owner or the other tenant.
func (c Call) ParentID() (id string, owner Caller) {
	if c.SharedParent == "" && c.Caller == OtherTenant {
		return c.Slot() + " of " + string(OtherTenant), OtherTenant
	}
	return cmp.Or(c.SharedParent, c.Slot()), Owner
}

// Slot is the same for all the calls that should share one execution.
func (c Call) Slot() string { return cmp.Or(c.Salt, c.Key) }

// ValueSource is what the call's unique values are made from. The parent may be nil.
func (c Call) ValueSource(parent *Parent) string {
	if parent == nil || c.KeepsValues {
		return c.Slot()
	}
	return parent.ID
}

// ExpectsTrouble reports whether an error, or no answer, is a result of this call and no reason to repeat it.
func (c Call) ExpectsTrouble() bool {
	return c.Fails || c.Risk != "" || c.Optional || c.Unpaced || c.Cut != wire.Cut{}
}
