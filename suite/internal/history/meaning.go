package history

import (
	"cmp"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/suite/internal/lexicon"
	"github.com/idemspec/idemspec/suite/internal/wire"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// Where a contract states no codes, "busy" and "conflict" are recognised by English words.
var (
	busyWords = regexp.MustCompile(`(?i)in.?progress|in.?flight|in.use\b|outstanding|concurrent|being processed` +
		`|still (running|processing|working)|\bbusy|\blocked|\bpending|\bprocessing`)
	conflictWords = regexp.MustCompile(`(?i)re-?us|mismatch|differ|same (param|payload|request|body)` +
		`|already.(been.)?used|another (request|payload|body)|not match|fingerprint|idempotency.conflict`)
	keyWords   = regexp.MustCompile(`(?i)idempot|\bkey\b`)
	linkInText = regexp.MustCompile(`https?:\\?/\\?/|"type"\s*:\s*"\\?/`)
)

func (x *Exchange) text() string {
	const enough = 8 << 10
	return string(x.Body[:min(len(x.Body), enough)])
}

// HasCode looks for an error code as a whole word anywhere in the body.
func (x *Exchange) HasCode(code string) bool {
	if code == "" || !strings.Contains(x.text(), code) {
		return false
	}
	return regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(code) + `($|[^\w-])`).MatchString(x.text())
}

// Documented reports whether the body or a Link header leads to documentation.
func (x *Exchange) Documented() bool {
	return x.Header.Get("Link") != "" || linkInText.MatchString(x.text())
}

// Resembles reports whether two errors are the same one, but for their times and ids. The other may be nil.
func (x *Exchange) Resembles(other *Exchange) bool {
	return other != nil && x.Status == other.Status && x.gist() == other.gist()
}

func (x *Exchange) gist() string {
	return witness.Gist(x.Response, append(x.Echoes(), cmp.Or(x.Parent, &Parent{}).Used...))
}

// SaysBusy reports whether an answer says, in the contract's words or its own, that the key is in flight.
func (x *Exchange) SaysBusy() bool {
	contract := x.API.Contract
	if !x.Refused() || x.HasCode(contract.Conflict.Code) {
		return x.Deferred()
	}
	_, asksToWait := x.RetryAfter()
	return x.HasCode(contract.InFlight.Refusal.Code) || asksToWait || x.Status == http.StatusTooEarly ||
		x.Status == http.StatusLocked || busyWords.MatchString(x.text())
}

// SaysConflict reports whether a refusal names a reused key, which a validation error would not.
func (x *Exchange) SaysConflict() bool {
	namesReuse := keyWords.MatchString(x.text()) && conflictWords.MatchString(x.text())
	return x.Refused() && !x.SaysBusy() && (x.HasCode(x.API.Contract.Conflict.Code) || namesReuse)
}

// SuggestsConflict reports a refusal whose status or words are those of a conflict, though it names no key.
func (x *Exchange) SuggestsConflict() bool {
	return x.Refused() && (x.Status == http.StatusConflict || conflictWords.MatchString(x.text()))
}

// RateLimited reports an answer from a rate limit. Some APIs give 429 to a duplicate in flight too.
func (x *Exchange) RateLimited() bool {
	if x.Status != http.StatusTooManyRequests || x.MeansBusy {
		return x.MeansLimit
	}
	soundsBusy := busyWords.MatchString(x.text()) && !strings.Contains(strings.ToLower(x.text()), "limit")
	isPromised := slices.Contains(x.API.Contract.InFlight.Refusal.Status, x.Status)
	return !x.Contested || !soundsBusy && !isPromised
}

// Admitted reports whether a request got as far as its key.
func (x *Exchange) Admitted() bool {
	return x.Answered() && !x.RateLimited() && x.Status != http.StatusUnauthorized
}

// Leaks reports whether a refusal gives the first's result away.
func (x *Exchange) Leaks(first *Exchange) bool {
	const unmistakable = 8 // a shorter id could stand in a text by chance
	id, location := first.Marks.String(), first.Header.Get("Location")
	hasLocation := location != "" && x.Header.Get("Location") == location
	if hasLocation || len(id) >= unmistakable && strings.Contains(x.text(), id) {
		return true
	}
	return id != "" && slices.ContainsFunc(witness.Leaves(x.Body), func(leaf witness.Leaf) bool {
		return leaf.Value == id && strings.HasSuffix(leaf.Name(), lexicon.Words(path.Base(string(first.Marks[0].Place))))
	})
}

// MarkedReplay reports whether an answer carries the contract's marker of a replay.
func (x *Exchange) MarkedReplay() bool {
	marker := x.API.Contract.Replay.Marker
	return marker.Header != "" && strings.EqualFold(x.Header.Get(marker.Header), marker.Repeat)
}

// MayHaveExecuted reports whether the request could have made the target do its work.
func (x *Exchange) MayHaveExecuted() bool {
	switch {
	case !x.Connected || x.Cut.During == wire.Upload || x.RateLimited():
		return false
	case x.Refused():
		return x.Fails && x.Admitted() && !x.SaysBusy() && !x.SaysConflict()
	}
	return !x.Deferred()
}
