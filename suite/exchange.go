package suite

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/lexicon"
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

var (
	busyWords     = regexp.MustCompile(`(?i)in.?progress|in.?flight|in.use\b|outstanding|concurrent|being processed|still (running|processing|working)|\bbusy|\blocked|\bpending|\bprocessing`)
	conflictWords = regexp.MustCompile(`(?i)re-?us|mismatch|differ|same (param|payload|request|body)|already.(been.)?used|another (request|payload|body)|not match|fingerprint|idempotency.conflict`)
	keyWords      = regexp.MustCompile(`(?i)idempot|\bkey\b`)
	linkInText    = regexp.MustCompile(`https?:\\?/\\?/|"type"\s*:\s*"\\?/`)
)

// hasCode looks for an error code as a whole word anywhere in the body.
func (x *exchange) hasCode(code string) bool {
	return code != "" && strings.Contains(x.text(), code) && regexp.MustCompile(`(^|[^\w-])`+regexp.QuoteMeta(code)+`($|[^\w-])`).MatchString(x.text())
}

func (x *exchange) documented() bool {
	return x.Header.Get("Link") != "" || linkInText.MatchString(x.text())
}

func (x *exchange) gist() string { return witness.Gist(x.Response, x.echoes()) }

// resembles reports whether two errors are the same one. The other may be nil.
func (x *exchange) resembles(other *exchange) bool {
	return other != nil && x.Status == other.Status && x.gist() == other.gist()
}

// saysBusy reports whether an answer says, in the contract's words or its own, that the key is in flight.
func (t *target) saysBusy(x *exchange) bool {
	if !x.refused() || x.hasCode(t.contract.Conflict.Code) {
		return x.deferred()
	}
	_, asksToWait := x.RetryAfter()
	return x.hasCode(t.contract.InFlight.Refusal.Code) || asksToWait || x.Status == http.StatusTooEarly ||
		x.Status == http.StatusLocked || busyWords.MatchString(x.text())
}

// saysConflict reports whether a refusal names a reused key, which a validation error would not.
func (t *target) saysConflict(x *exchange) bool {
	return x.refused() && !t.saysBusy(x) &&
		(x.hasCode(t.contract.Conflict.Code) || keyWords.MatchString(x.text()) && conflictWords.MatchString(x.text()))
}

// limited reports a 429 from a rate limit. Some APIs give that status to a duplicate in flight too.
func (t *target) limited(x *exchange) bool {
	if x.Status != http.StatusTooManyRequests || x.turnedAway {
		return false
	}
	inFlight := slices.Contains(t.contract.InFlight.Refusal.Status, x.Status) || busyWords.MatchString(x.text()) && !strings.Contains(strings.ToLower(x.text()), "limit")
	return !inFlight || !x.contested
}

// admitted reports whether a request got as far as its key.
func (t *target) admitted(x *exchange) bool {
	return x.answered() && !t.limited(x) && x.Status != http.StatusUnauthorized
}

// leaks reports whether a refusal gives the first's result away.
func (x *exchange) leaks(first *exchange) bool {
	const unmistakable = 8 // a shorter id could stand in a text by chance
	id, location := first.marks.String(), first.Header.Get("Location")
	if len(id) >= unmistakable && strings.Contains(x.text(), id) || location != "" && x.Header.Get("Location") == location {
		return true
	}
	return id != "" && slices.ContainsFunc(witness.Leaves(x.Body), func(leaf witness.Leaf) bool {
		return leaf.Value == id && strings.HasSuffix(leaf.Name(), lexicon.Words(path.Base(string(first.marks[0].Place))))
	})
}

// markedReplay reports whether an answer carries the contract's marker of a replay.
func (t *target) markedReplay(x *exchange) bool {
	marker := t.contract.Replay.Marker
	return marker != spec.Marker{} && strings.EqualFold(x.Header.Get(marker.Header), marker.Repeat)
}

// describe tells an answer in one line.
func (s *session) describe(x *exchange) string {
	status := strings.TrimSpace(fmt.Sprint(x.Status, " ", http.StatusText(x.Status)))
	switch body := s.excerpt(x.Response, 160); {
	case !x.answered():
		return "no answer: " + x.Err.Error() + cureFor(x.Err)
	case x.succeeded() && len(x.marks) > 0:
		return fmt.Sprintf("%s, execution %s", status, x.marks)
	case x.MediaType() == "text/html":
		return status + " with an HTML page"
	case x.Status/100 == 3:
		return fmt.Sprintf("%s to %s (redirects are not followed)", status, x.Header.Get("Location"))
	case body != "":
		return status + ": " + strings.Join(strings.Fields(body), " ")
	}
	return status
}

func cureFor(err error) string {
	switch _, isUntrusted := errors.AsType[x509.UnknownAuthorityError](err); {
	case errors.Is(err, wire.ErrTimeout):
		return "; if the target is only slow, raise --timeout"
	case isUntrusted:
		return "; name its CA with --cacert"
	case strings.Contains(err.Error(), "remote error: tls:") && strings.Contains(err.Error(), "certificate"):
		return "; give a client certificate with --cert and --key"
	}
	return ""
}

// dropped reports a request that reached the target, which then broke the connection.
func (x *exchange) dropped() bool {
	return x.Connected && !x.answered() && x.cut == wire.Cut{} && !errors.Is(x.Err, wire.ErrTimeout) && !errors.Is(x.Err, context.Canceled)
}
