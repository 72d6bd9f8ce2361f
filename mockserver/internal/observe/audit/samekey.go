package audit

import (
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
	maxWaits     = 16
)

// A history is what is known of one key.
type history struct {
	// first is the key's first attempt, and owner the one that began its execution.
	first, owner *attempt
	lastStart    time.Time
	// answered says that the client has learnt the result.
	answered bool
	retried  [refused + 1]bool
	// waits holds the attempts that may each be followed by one retry.
	waits []*attempt
	// final is the first of a run of final errors to one request.
	final  *attempt
	finals int
}

func (h *history) add(now *attempt) {
	if now.executed {
		h.owner = now
	}
	if now.answered && (now.outcome == seam.Executed || now.outcome == seam.Replayed || now.outcome == seam.Pending) {
		h.answered = true
	}
	if (!now.answered || now.retryAfter > 0) && len(h.waits) < maxWaits {
		h.waits = append(h.waits, now)
	}
}

func (a *attempt) retryAt() time.Time {
	if !a.answered {
		return a.end
	}
	return a.end.Add(a.retryAfter)
}

// checkWait finds a retry that came too soon. If several senders share a key, it assumes the one that was due first.
func (a *Auditor) checkWait(now *attempt, past *history) {
	slices.SortFunc(past.waits, func(x, y *attempt) int { return x.retryAt().Compare(y.retryAt()) })
	i := slices.IndexFunc(past.waits, func(told *attempt) bool { return told.equals(now) && !told.end.After(now.start) })
	if i < 0 {
		return
	}
	told := past.waits[i]
	past.waits = slices.Delete(past.waits, i, i+1)
	if told.retryAt().Sub(now.start) > slack {
		a.find(retryTooSoon, spec.Required, newCase(told, now, "%v %s, with Retry-After: %.0f; #%d came after %v.",
			told, told.ending(), told.retryAfter.Seconds(), now.id, between(told.end, now.start)))
	}
}

func (a *Auditor) checkSecondResult(now *attempt, past *history) {
	if now.secondResultOf != 0 {
		a.find(twoResults, spec.Required, newCase(&attempt{id: now.secondResultOf}, now,
			"%v got another result than #%d had got. The key was first sent %v before.",
			now, now.secondResultOf, between(past.first.start, now.start)))
	}
}

func (a *Auditor) checkReuse(now *attempt, past *history) {
	owner := past.owner
	if owner == nil && (past.first.outcome == journal.Running || past.first.executed) {
		owner = past.first
	}
	switch {
	case owner != nil && owner.route != now.route && now.outcome != seam.Rejected:
		a.find(keyAcrossOperations, spec.Required, newCase(owner, now,
			"%v called %s; #%d used the same key for %s.", owner, owner.operation, now.id, now.operation))
	case now.outcome != seam.Conflict:
	case owner == nil:
		a.find(keyKeptAfterEdit, spec.Required, newCase(now, now,
			"%v got %d: its key belongs to an earlier request.", now, now.status))
	default:
		a.find(keyKeptAfterEdit, spec.Required, newCase(owner, now,
			"%v took the key; #%d sent it with another request and got %d.", owner, now.id, now.status))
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
			a.find(retriesFinalAnswer, spec.Required, newCase(past.final, now,
				"%v got %d %s, which is final; by #%d the client had fetched that answer %d times.",
				past.final, past.final.status, http.StatusText(past.final.status), now.id, finalAnswers))
		}
	}
}
