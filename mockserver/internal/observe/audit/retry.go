package audit

import (
	"fmt"
	"slices"
	"time"

	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
)

// A retry under a new key looks just like a second order of the same thing. What tells them apart is the first key:
// a client with two orders comes back for it, and one that changed the key never does. So the audit keeps a wait for
// each key that is owed an answer, and drops it when the key comes back. The waits that are left are judged whenever
// someone asks: see suspicion.go.

const (
	// retryWindow is how long after a setback an equal request is taken for its retry.
	retryWindow = 5 * time.Minute
	maxWaits    = 1000
)

// A wait is a request that is still open or had a setback. An open one counts too, since the server may notice that a
// client has left only after that client's next request.
type wait struct {
	*attempt
	past *history
	text requestText
	// next is the history of the first equal request that came under a new key, or under none.
	next *history

	// Until certainAt, a suspicion is provisional and is not logged.
	certainAt time.Time
	logged    *Finding
}

func (w *wait) isOpen() bool { return w.setback.kind == noSetback }

// matchWaits takes a new request for what it is to each wait: the return of its key, or a repeat under another.
func (a *Auditor) matchWaits(now *attempt, past *history, entry *journal.Entry) {
	for len(a.waits) > 0 && now.start.Sub(a.waits[0].end) > retryWindow && a.suspicionOf(a.waits[0]) == nil {
		a.waits = slices.Delete(a.waits, 0, 1)
	}
	text := requestText{entry: entry}
	var next *history
	isNew := past.first == now
	a.waits = slices.DeleteFunc(a.waits, func(w *wait) bool {
		if now.key == "" || now.key != w.key || now.start.Before(w.start) || !a.maySendBoth(w.attempt, now) {
			return false
		}
		// A request that waited for another is seen only when it ends, and so after what followed it.
		if isNew = false; w.next != nil && w.next.first.start.Sub(now.start) > slack {
			next = w.next
		}
		if !w.isOpen() {
			a.keyCameBack(w, now)
		}
		return !w.isOpen()
	})
	for _, w := range a.waits {
		if isNew && w.next == nil && a.isRepeat(w, now, &text) {
			w.next = past
			a.suspect(w)
		}
	}
	if entry.IsOpen() || now.setback.kind != noSetback {
		a.addWait(&wait{attempt: now, past: past, text: text, next: next})
	}
}

// isRepeat reports whether a request may have been sent because a wait's request had no answer.
func (a *Auditor) isRepeat(w *wait, now *attempt, text *requestText) bool {
	if now.route != w.route || now.site != w.site {
		return false
	}
	gap := now.start.Sub(w.start)
	isLater := gap > slack || !w.isOpen() && !now.start.Before(w.end)
	return isLater && (w.asksAs(now) || w.text.differsOnlyInTimes(text, gap)) &&
		now.start.Sub(w.end) < retryWindow && a.maySendBoth(w.attempt, now)
}

// maySendBoth reports whether two requests are from one caller, who may have refreshed a token in between.
func (a *Auditor) maySendBoth(earlier, later *attempt) bool {
	return earlier.caller == later.caller ||
		earlier.opaqueCredential && later.opaqueCredential && a.firstSeen[later.caller].After(earlier.start)
}

func (a *Auditor) keyCameBack(w *wait, now *attempt) {
	a.countRetry(w.attempt, w.past)
	if w.logged != nil {
		a.log(fmt.Sprintf("withdrawn: %s. %v retried #%d.", a.place(w.logged), now, w.id))
	}
}

func (a *Auditor) countRetry(of *attempt, past *history) {
	a.certain.count(of, Retries{SameKey: 1})
	if !past.keptAfter(of.setback) {
		past.retried = append(past.retried, of.setback)
	}
}

// awaitRetry keeps the wait of a request that has ended only if its client is still owed an answer.
func (a *Auditor) awaitRetry(now *attempt, past *history, entry *journal.Entry) {
	var next *history
	a.waits = slices.DeleteFunc(a.waits, func(other *wait) bool {
		if other.id == now.id {
			next = other.next
		}
		return other.id == now.id || other.past == past && other.next == nil && now.hasResult()
	})
	if now.setback.kind == noSetback {
		return
	}
	a.certain.count(now, Retries{Provoked: 1})
	if past.lastStart.After(now.start) {
		a.countRetry(now, past)
		return
	}
	w := &wait{attempt: now, past: past, text: requestText{entry: entry}, next: next}
	w.text.read() // so that the body is not kept
	a.addWait(w)
	a.suspect(w)
}

func (a *Auditor) addWait(w *wait) {
	if len(a.waits) == maxWaits {
		a.endWait(a.waits[0])
		a.waits = slices.Delete(a.waits, 0, 1)
	}
	a.waits = append(a.waits, w)
}

// endWait makes a suspicion certain, as its key can no longer be seen to come back.
func (a *Auditor) endWait(w *wait) {
	if f := a.suspicionOf(w); f != nil {
		a.certain.add(*f)
	}
}
