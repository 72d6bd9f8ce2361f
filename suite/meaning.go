package suite

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/lexicon"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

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
