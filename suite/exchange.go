package suite

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/wire"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// A call is a request to make.
type call struct {
	request *payload.Request
	key     string
	// keyless leaves the key out, and salt then takes its place in the ledger and for unique values.
	keyless bool
	salt    string
	as      *caller
	extra   http.Header

	// fails says that an error is this request's execution, and not a refusal of it.
	fails    bool
	cut      wire.Cut
	patience time.Duration
	// delay and onAnswer place the request within a race.
	delay    time.Duration
	onAnswer bool
}

func keyless(request *payload.Request) call {
	return call{request: request, keyless: true, salt: uuid.NewString()}
}

// with returns the call with another request under the same key.
func (c call) with(request *payload.Request) call {
	c.request = request
	return c
}

func (c call) by(caller *caller) call {
	c.as = caller
	return c
}

// retry returns the call as a client would repeat it.
func (c call) retry() call {
	return call{request: c.request, key: c.key, keyless: c.keyless, salt: c.salt, as: c.as, fails: c.fails}
}

// anew returns the call with new unique values, for a key that is expected to execute a second time.
func (c call) anew() call {
	if c.request.HasUniques() {
		c.salt = uuid.NewString()
	}
	return c
}

func (c call) ledgerKey() string { return cmp.Or(c.salt, c.key) }

// echoes returns the values that only this call has, and that an answer may repeat.
func (c call) echoes() []string { return append(payload.Uniques(c.ledgerKey()), c.key) }

// An exchange is a call and what came of it.
type exchange struct {
	call
	*wire.Response
	outgoing     wire.Request
	number, race int
	marks        witness.Marks
	account      *keyAccount
	token        string
	// advanced is how far the target's clock had been moved.
	advanced time.Duration
	// charged is set while the request counts as an execution.
	charged bool
	// contested is set if the key may have been at work, and turnedAway if its 429 was shown to mean that.
	contested, turnedAway bool
	// gentle is set if only a few connections were open beside this one.
	gentle bool
}

func (x *exchange) answered() bool { return x.Err == nil }

// succeeded includes 303, with which some APIs point at what they created.
func (x *exchange) succeeded() bool {
	return x.answered() && (x.Status/100 == 2 || x.Status == http.StatusSeeOther)
}

func (x *exchange) accepted() bool { return x.answered() && x.Status == http.StatusAccepted }
func (x *exchange) refused() bool  { return x.answered() && x.Status/100 == 4 }

// deferred reports the one 5xx that is a fair answer to a duplicate.
func (x *exchange) deferred() bool {
	_, asksToWait := x.RetryAfter()
	return x.answered() && x.Status == http.StatusServiceUnavailable && asksToWait
}

func (x *exchange) crashed() bool { return x.answered() && x.Status/100 == 5 && !x.deferred() }

// age is how long, on the target's clock, the key had been in use at a moment of this exchange.
func (x *exchange) age(moment time.Time) time.Duration {
	return moment.Add(x.advanced).Sub(x.account.opened)
}

func (x *exchange) text() string {
	const enough = 8 << 10
	return string(x.Body[:min(len(x.Body), enough)])
}

// dropped reports a request that reached the target, which then broke the connection.
func (x *exchange) dropped() bool {
	return x.Connected && !x.answered() && x.cut == wire.Cut{} && !errors.Is(x.Err, wire.ErrTimeout) && !errors.Is(x.Err, context.Canceled)
}
