package proxy

import (
	"bytes"
	"hash/maphash"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
)

const maxCallersOfKey = 8

// results tells executions from replays, by what the upstream has answered to each key so far.
type results struct {
	generation int

	mu sync.Mutex
	// keys become oldKeys when there is a generation of them, and the older ones are forgotten.
	keys, oldKeys map[uint64]*key
}

// A key has a history for each caller, since an upstream may keep their keys apart.
type key struct{ histories []*history }

// A history is what is known of one caller's requests under one key.
type history struct {
	caller uint64
	// fingerprint is that of the request which has the key.
	fingerprint    uint64
	begun, running int
	// executed says that a request was seen to execute. mayHaveRun says that one had an unknown outcome.
	executed, mayHaveRun bool
	// done and accepted are the first successes: a final one, and a 202. A job's id need not be its result's.
	done, accepted success
}

type success struct {
	// request is its id in the journal, or zero if there has been none.
	request uint64
	// result is a hash of the id in the answer, or zero if that had none.
	result uint64
}

// A keyUse is one request under a key.
type keyUse struct {
	key *key
	*history
	// number counts the key's requests up to this one. overlaps says that an earlier one was still running.
	number   int
	overlaps bool
}

// begin notes a keyed request before it is forwarded.
func (r *results) begin(request *http.Request, e *journal.Event) *keyUse {
	id := maphash.Comparable(seed, [...]string{request.Method, request.URL.Path, e.Key})
	caller := maphash.String(seed, e.Account)
	if e.Account == "" {
		caller = maphash.String(seed, request.Header.Get("Cookie"))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	k := r.keys[id]
	if k == nil {
		if k = r.oldKeys[id]; k == nil {
			k = &key{}
		}
		if len(r.keys) == r.generation {
			r.keys, r.oldKeys = map[uint64]*key{}, r.keys
		}
		r.keys[id] = k
	}
	i := slices.IndexFunc(k.histories, func(h *history) bool { return h.caller == caller })
	if i < 0 {
		k.histories = append(k.histories[max(len(k.histories)-maxCallersOfKey+1, 0):], &history{caller: caller})
		i = len(k.histories) - 1
	}
	h := k.histories[i]
	if !h.isTaken() {
		h.fingerprint = e.Fingerprint
	}
	h.begun++
	h.running++
	return &keyUse{key: k, history: h, number: h.begun, overlaps: h.running > 1}
}

func (h *history) hasSucceeded() bool { return h.done.request != 0 || h.accepted.request != 0 }

func (h *history) isTaken() bool { return h.running > 0 || h.mayHaveRun || h.hasSucceeded() }

// giveUp notes a request that got no answer.
func (r *results) giveUp(use *keyUse, mayHaveRun bool) {
	if use != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		use.running--
		use.mayHaveRun = use.mayHaveRun || mayHaveRun
	}
}

// isSuccess includes the redirects with which a server sends a browser to what it has made.
func isSuccess(status int) bool {
	return status/100 == 2 || status == http.StatusFound || status == http.StatusSeeOther
}

// judge sets the outcome of a request that has an answer. The use is nil if the request has no key.
func (r *results) judge(e *journal.Event, use *keyUse, answer *http.Response) {
	status := answer.StatusCode
	// A 503 with Retry-After is a refusal. Any other server error may have come after the work.
	isRefusal := status < 500 || status == http.StatusServiceUnavailable && answer.Header["Retry-After"] != nil
	switch {
	case status < http.StatusBadRequest && isRead(e.Request.Method):
		e.Outcome = seam.Served
	case isSuccess(status):
		e.Outcome, e.Executed = seam.Executed, true
	case isRefusal:
		e.Outcome = seam.Rejected
	default:
		e.Outcome, e.Message = journal.Unknown, "A server error does not show whether the work was done."
	}
	if use != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		use.running--
		if isSuccess(status) {
			use.judgeSuccess(e, status, markerOf(answer.Header))
		} else {
			use.judgeError(e, status, markerOf(answer.Header))
		}
	}
	if status == http.StatusAccepted && e.Outcome == seam.Executed {
		e.Outcome = seam.Pending
	}
}

func (u *keyUse) judgeSuccess(e *journal.Event, status int, said marker) {
	first := &u.done
	if status == http.StatusAccepted {
		first = &u.accepted
	}
	this := success{request: e.ID}
	// The id of a thing that the request names, as in PATCH /orders/7, is the same in every execution.
	if e.Result != "" && !mentionsID(e, e.Result) {
		this.result = maphash.String(seed, e.Result)
	}
	// Another caller may be this one with a new token or cookie.
	isKnown := this.result != 0 && slices.ContainsFunc(u.key.histories, func(h *history) bool {
		return h.done.result == this.result || h.accepted.result == this.result
	})
	differs := this.result != 0 && first.result != 0 && this.result != first.result
	switch {
	case differs && !isKnown, said == markedFirst && u.executed && first.request != 0:
		e.SecondResultOf = first.request
	case said == markedReplay:
		e.Outcome, e.Executed = seam.Replayed, false
	case said == markedFirst:
	case isKnown && (u.executed || u.mayHaveRun || !u.hasSucceeded()):
		e.Outcome, e.Executed = seam.Replayed, false
	case u.executed:
		e.Outcome, e.Executed = journal.Unknown, false
		e.Message = "The key has succeeded before. This answer has no replay header, and no id that could be compared."
	case u.mayHaveRun:
		e.Outcome, e.Executed = journal.Unknown, false
		e.Message = "An earlier request with this key may have done the work. This answer has no replay header."
	}
	if first.request == 0 {
		*first = this
	}
	if e.Executed {
		u.executed, u.fingerprint = true, e.Fingerprint
	}
}

// mentionsID reports whether a request has an id as a segment of its path, or as a string in its body.
func mentionsID(e *journal.Event, id string) bool {
	return strings.Contains(e.Request.URL.Path+"/", "/"+id+"/") || bytes.Contains(e.Body, []byte(`"`+id+`"`))
}

var (
	conflictStatuses = []int{
		http.StatusBadRequest, http.StatusConflict, http.StatusPreconditionFailed, http.StatusUnprocessableEntity,
	}
	busyStatuses = []int{http.StatusConflict, http.StatusLocked, http.StatusTooEarly}
)

func (u *keyUse) judgeError(e *journal.Event, status int, said marker) {
	isSame := e.Fingerprint == u.fingerprint
	mayBeRunning := u.overlaps || u.begun > u.number || u.done.request == 0 && (u.mayHaveRun || u.hasSucceeded())
	switch {
	case said == markedReplay:
		e.Outcome, e.Message = seam.Replayed, ""
	case !isSame && u.isTaken() && slices.Contains(conflictStatuses, status):
		e.Outcome = seam.Conflict
	case isSame && mayBeRunning && slices.Contains(busyStatuses, status):
		e.Outcome = seam.InProgress
	case status == http.StatusGone && u.hasSucceeded():
		e.Outcome = seam.Expired
	case e.Outcome == journal.Unknown:
		u.mayHaveRun = true
	}
}

// A marker is what an answer's headers say of it.
type marker int

const (
	unmarked marker = iota
	markedFirst
	markedReplay
)

// markerOf reads headers such as Idempotent-Replayed: true and Idempotency-Status: Duplicate.
func markerOf(header http.Header) marker {
	for name, values := range header {
		isAboutKeys := strings.Contains(name, "Idempoten")
		isFlag := strings.HasSuffix(name, "-Replayed") || isAboutKeys && strings.Contains(name, "-Replay") ||
			isAboutKeys && strings.HasSuffix(name, "-Cached")
		if !isFlag && (!isAboutKeys || !strings.HasSuffix(name, "-Status")) {
			continue
		}
		switch value := strings.ToLower(values[0]); {
		case isFlag && (value == "true" || value == "1"), slices.Contains(replayWords, value):
			return markedReplay
		case isFlag && (value == "false" || value == "0"):
			return markedFirst
		}
	}
	return unmarked
}

var replayWords = []string{"replayed", "replay", "duplicate", "reused", "cached", "hit"}
