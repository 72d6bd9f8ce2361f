package audit

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/spec"
)

const (
	// finalAnswers is how often a client must get one final error to be retrying it. Twice may be a second click.
	finalAnswers = 3
	maxTold      = 16
)

// A history is what is known of one key.
type history struct {
	// first is the key's first attempt, owner the one that began its execution, and result the first that told the
	// client what came of it.
	first, owner, result *attempt
	lastStart            time.Time
	// mayHaveRun says that, for all that the client knows, the work may have been done.
	mayHaveRun bool
	// retried holds the setbacks after which the key was sent again.
	retried []setback
	// told holds the attempts that may each be followed by one retry.
	told []*attempt
	// final is the first of a run of final errors to one request.
	final  *attempt
	finals int
}

func (h *history) keptAfter(s setback) bool { return slices.Contains(h.retried, s) }

func (h *history) wasExecuted() bool { return h.owner != nil || h.first.outcome == journal.Running }

func (h *history) add(now *attempt) {
	if now.executed {
		h.owner = now
	}
	if h.result == nil && now.hasResult() {
		h.result = now
	}
	if kind := now.setback.kind; kind != noSetback && kind != refused {
		h.mayHaveRun = true
	}
	if (!now.answered || now.retryAfter > 0) && len(h.told) < maxTold {
		h.told = append(h.told, now)
	}
}

func (a *attempt) retryAt() time.Time {
	if !a.answered {
		return a.end
	}
	return a.end.Add(a.retryAfter)
}

// checkTooSoon assumes, if several senders share a key, that a retry is from the one that was due first.
func (a *Auditor) checkTooSoon(now *attempt, past *history) {
	slices.SortFunc(past.told, func(x, y *attempt) int { return x.retryAt().Compare(y.retryAt()) })
	i := slices.IndexFunc(past.told, func(told *attempt) bool { return told.equals(now) && !told.end.After(now.start) })
	if i < 0 {
		return
	}
	told := past.told[i]
	past.told = slices.Delete(past.told, i, i+1)
	if told.retryAt().Sub(now.start) > slack {
		a.find(retryTooSoon, told, now, "%v %s, with Retry-After: %.0f; #%d came after %v.",
			told, told.ending(), told.retryAfter.Seconds(), now.id, between(told.end, now.start))
	}
}

func (a *Auditor) checkSecondResult(now *attempt, past *history) {
	if now.secondResultOf != 0 {
		a.find(twoResults, &attempt{id: now.secondResultOf}, now,
			"%v got another result than #%d had got. The key was first sent %v before.",
			now, now.secondResultOf, between(past.first.start, now.start))
	}
}

func (a *Auditor) checkReuse(now *attempt, past *history) {
	owner := cmp.Or(past.owner, past.first)
	switch {
	case past.wasExecuted() && owner.route != now.route && now.outcome != seam.Rejected:
		a.find(keyAcrossOperations, owner, now,
			"%v called %s; #%d used the same key for %s.", owner, owner.operation, now.id, now.operation)
	case now.outcome == seam.Replayed && past.wasExecuted() && owner.differsFrom(now):
		// Only a warning: a proxy cannot tell an edit from a new signature or another spelling.
		f := a.finding(keyKeptAfterEdit, owner, now,
			"%v took the key; #%d sent it with another request and got the first answer. Any change in it was lost.",
			owner, now.id)
		f.Level = spec.Advisory
		a.report(f)
	case now.outcome != seam.Conflict:
	case past.wasExecuted():
		a.find(keyKeptAfterEdit, owner, now,
			"%v took the key; #%d sent it with another request and got %d.", owner, now.id, now.status)
	default:
		a.find(keyKeptAfterEdit, now, now, "%v got %d: its key belongs to an earlier request.", now, now.status)
	}
}

// checkSwallowed finds a request that is sent again after its success, under a key that may be made from it.
func (a *Auditor) checkSwallowed(now *attempt, past *history, body []byte) {
	result := past.result
	if result == nil || !now.answered || now.outcome != seam.Replayed || !now.start.After(result.end) {
		return
	}
	if result.status < http.StatusBadRequest && result.status != http.StatusAccepted && mayComeFrom(body, now.key) {
		a.find(keyFromRequest, result, now,
			"%v had its answer; %v later #%d had the same key, and got that answer in place of a new one.",
			result, between(result.end, now.start), now.id)
	}
}

func (a *Auditor) checkFinalAnswers(now *attempt, past *history) {
	// A failure starts a run too, but continues none: only its replay shows that it was stored.
	failed := now.answered && now.outcome == seam.Failed
	switch {
	case !failed && !now.isFinalError():
	case failed || past.final == nil || !past.final.equals(now):
		past.final, past.finals = now, 1
	case now.start.After(past.final.end):
		if past.finals++; past.finals == finalAnswers {
			a.find(retriesFinalAnswer, past.final, now,
				"%v got %d %s, which is final; by #%d the client had fetched that answer %d times.",
				past.final, past.final.status, http.StatusText(past.final.status), now.id, finalAnswers)
		}
	}
}
