package history

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"syscall"
	"time"

	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/wire"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// An Exchange is a call and what came of it.
type Exchange struct {
	Call
	*wire.Response
	// API is what is known of the target, without which an answer cannot be read.
	API      *API
	Outgoing wire.Request
	// Number counts the run's requests. Race is shared by those that were meant to overlap, and is 0 for others.
	Number, Race int
	// Marks are what the answer shows of its execution.
	Marks witness.Marks
	// Token is the credential from Target.Token that was used.
	Token string
	// Parent is nil without a set-up.
	Parent *Parent
	// SuccessStatus is the status of success that an error came with, if one did. Status is then what the error means.
	SuccessStatus int

	// Opener is the first request that may have reached this one's key. It is nil if none has yet.
	Opener *Exchange
	// KeyFirstSent is on the target's clock, which ClockShift is ahead of ours.
	KeyFirstSent time.Time
	ClockShift   time.Duration
	// Contested is set if the key may have been at work when the request arrived.
	Contested bool
	// MeansBusy is set on a 429 that was shown to turn a duplicate away. MeansLimit is set on a 503 that was
	// shown to come from a rate limit.
	MeansBusy, MeansLimit bool
}

// Answered reports whether a whole answer came.
func (x *Exchange) Answered() bool { return x.Err == nil }

// Succeeded includes 303, with which some APIs point at what they created.
func (x *Exchange) Succeeded() bool {
	return x.Answered() && (x.Status/100 == 2 || x.Status == http.StatusSeeOther)
}

// Accepted reports a 202.
func (x *Exchange) Accepted() bool { return x.Answered() && x.Status == http.StatusAccepted }

// Pending reports an answer which only says that the work goes on.
func (x *Exchange) Pending() bool { return x.Accepted() && !x.API.AcceptedIsFinal }

// Completed reports a success that is the work's result.
func (x *Exchange) Completed() bool { return x.Succeeded() && !x.Pending() }

// Refused reports a 4xx.
func (x *Exchange) Refused() bool { return x.Answered() && x.Status/100 == 4 }

// Deferred reports a 503 with Retry-After, the one 5xx that is a fair answer to a duplicate.
func (x *Exchange) Deferred() bool {
	_, asksToWait := x.RetryAfter()
	return x.Answered() && x.Status == http.StatusServiceUnavailable && asksToWait && !x.MeansLimit
}

// Crashed reports any other 5xx.
func (x *Exchange) Crashed() bool {
	return x.Answered() && x.Status/100 == 5 && !x.Deferred() && !x.MeansLimit
}

// TimedOut reports a request whose answer did not come in time.
func (x *Exchange) TimedOut() bool { return errors.Is(x.Err, wire.ErrTimeout) }

// Dropped reports a request whose connection the target broke.
func (x *Exchange) Dropped() bool {
	isOurDoing := x.Cut != wire.Cut{} || x.TimedOut() || errors.Is(x.Err, context.Canceled)
	return !x.Answered() && !isOurDoing && (x.Connected || errors.Is(x.Err, syscall.ECONNRESET))
}

// BrokeDown reports a server error or a dropped connection.
func (x *Exchange) BrokeDown() bool { return x.Crashed() || x.Dropped() }

// GatewayError reports a breakdown of the kind that the network before a healthy service causes now and then.
func (x *Exchange) GatewayError() bool {
	return x.Dropped() || x.Crashed() && x.Status >= http.StatusBadGateway && x.Status <= http.StatusGatewayTimeout
}

// KeyAge is how long the key had been in use at a moment of this exchange.
func (x *Exchange) KeyAge(moment time.Time) time.Duration {
	return moment.Add(x.ClockShift).Sub(x.KeyFirstSent)
}

// KeyExpired reports whether the exchange came so late that its key may fairly have been forgotten.
func (x *Exchange) KeyExpired() bool {
	ttl := x.API.Contract.Retention.TTL
	return ttl > 0 && !x.KeyFirstSent.IsZero() && x.KeyAge(x.Done) > ttl-ExpiryMargin(ttl)
}

// ExpiryMargin is how far from the end of a retention a key is tried. It allows for clocks that count whole
// seconds, and for ones that drift.
func ExpiryMargin(ttl time.Duration) time.Duration { return max(ttl/100, min(ttl/4, time.Second)) }

// Latency is the time from the request to the start of its answer.
func (x *Exchange) Latency() time.Duration { return x.FirstByte.Sub(x.Sent) }

// Echoes returns the values that only this key's requests have, and that an answer may repeat.
func (x *Exchange) Echoes() []string {
	return append(payload.Uniques(x.ValueSource(x.Parent)), x.Key)
}

// SentStatus is the status as it came.
func (x *Exchange) SentStatus() int { return cmp.Or(x.SuccessStatus, x.Status) }
