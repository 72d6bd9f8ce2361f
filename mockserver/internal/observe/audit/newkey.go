package audit

import (
	"slices"
	"time"

	"github.com/idemspec/idemspec/spec"
)

// A retry under a new key looks just like a second order of the same thing. What tells them apart is the
// first key: a client with two orders comes back for it, and one that changed the key never does. So an
// equal request after a setback is a suspicion, and the first key's return withdraws it.

const (
	// retryWindow is how long after a setback an equal request is taken for its retry.
	retryWindow = 5 * time.Minute
	// grace is how long the first key has to come back, beyond Retry-After, before the log is told.
	grace         = 2 * time.Second
	maxUnanswered = 1000
)

// An unanswered request had a setback, and its key has not been sent since.
type unanswered struct {
	*attempt
	// gaveUp says that the client had already retried such a setback with the same key.
	gaveUp    bool
	suspicion *Case
}

func (u *unanswered) hasKeyOf(other *attempt) bool {
	return u.key != "" && u.key == other.key && u.caller == other.caller
}

// awaitRetry keeps track of whether an attempt left its client without a final answer.
func (a *Auditor) awaitRetry(now *attempt, past *history) {
	a.unanswered = slices.DeleteFunc(a.unanswered, func(u *unanswered) bool {
		return u.hasKeyOf(now) && u.suspicion == nil
	})
	setback := now.setback()
	if setback == noSetback {
		return
	}
	a.retriesOf(setback).Provoked++
	open := &unanswered{attempt: now, gaveUp: past.retried[setback]}
	neverRan := setback == refused && !past.retried[lost] && !past.retried[busy]
	if past.answered || past.lastStart.After(now.start) && now.abandoned || open.gaveUp && neverRan {
		return
	}
	if len(a.unanswered) == maxUnanswered {
		a.unanswered = slices.Delete(a.unanswered, 0, 1)
	}
	a.unanswered = append(a.unanswered, open)

	// The mock may notice that a client has left only after that client's next request.
	if next := a.lastNew; now.abandoned && next != nil && next.start.Sub(now.start) > slack && open.isRetriedBy(next) {
		a.suspect(open, next)
	}
}

func (a *Auditor) retriesOf(s setback) *Retries {
	if s == lost {
		return &a.lost
	}
	return &a.busy
}

func (u *unanswered) isRetriedBy(next *attempt) bool {
	gap := next.start.Sub(u.end)
	if u.abandoned && next.start.Sub(u.start) > slack {
		gap += slack
	}
	return u.suspicion == nil && u.equals(next) && !u.hasKeyOf(next) && next.id != u.id && gap >= 0 && gap < retryWindow
}

// checkNewKey looks at a request whose key is new, or that has none.
func (a *Auditor) checkNewKey(now *attempt) {
	a.lastNew = now
	for len(a.unanswered) > 0 && now.start.Sub(a.unanswered[0].end) > retryWindow && a.unanswered[0].suspicion == nil {
		a.unanswered = a.unanswered[1:]
	}
	a.matchSetback(now)
}

func (a *Auditor) matchSetback(retry *attempt) {
	if i := slices.IndexFunc(a.unanswered, func(u *unanswered) bool { return u.isRetriedBy(retry) }); i >= 0 {
		a.suspect(a.unanswered[i], retry)
	}
}

func (a *Auditor) suspect(open *unanswered, retry *attempt) {
	fault, level, remark := newKeyOnRetry, spec.Required, ""
	switch sign := a.reloadBetween(open.attempt, retry); {
	case retry.key == "":
		fault = keylessRetry
	case sign != "":
		fault, remark = keyLostOnReload, " "+sign
	case open.gaveUp:
		level = spec.Advisory
		remark = " The client had given up on the first key, so this is right only if it was another order."
	case open.setback() == busy:
		fault = newKeyAfterBusy
	case open.setback() == refused && a.lost.SameKey > 0 && open.retryAt().Sub(retry.start) > slack:
		level = spec.Advisory
		remark = " The client keeps its keys after losses and did not wait for Retry-After, so this may be another order."
	}
	retry.suspected = true
	open.suspicion = newCase(open.attempt, retry, "%v %s; %v later the same request came as %v.%s",
		open.attempt, open.ending(), between(open.end, retry.start), retry, remark)
	if open.key != "" {
		open.suspicion.certainAt = a.clock.Now().Add(grace + open.retryAfter)
	}
	a.find(fault, level, open.suspicion)
}

// keyCameBack clears the setbacks of a key that is sent again.
func (a *Auditor) keyCameBack(now *attempt, past *history) {
	var cleared []*attempt
	a.unanswered = slices.DeleteFunc(a.unanswered, func(u *unanswered) bool {
		if !u.hasKeyOf(now) || now.start.Before(u.start) {
			return false
		}
		past.retried[u.setback()] = true
		a.retriesOf(u.setback()).SameKey++
		if u.suspicion != nil {
			a.withdraw(u.suspicion, now)
			cleared = append(cleared, u.suspicion.later)
		}
		return true
	})
	past.lastStart = now.start
	// What was no retry of this order may still be one of another.
	for _, retry := range cleared {
		a.matchSetback(retry)
	}
}
