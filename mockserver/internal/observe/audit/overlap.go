package audit

import (
	"cmp"
	"slices"
)

// checkOverlap looks for equal requests that were open at the same time, and both ran.
func (a *Auditor) checkOverlap(now *attempt, past *history) {
	if !now.executed || now.key == "" || past.first.id != now.id {
		return
	}
	slot := &a.latest[(now.caller^cmp.Or(now.fingerprint, now.bytes))%uint64(len(a.latest))]
	earlier, later := *slot, now
	*slot = now
	if earlier == nil || !earlier.equals(now) {
		return
	}
	if later.start.Before(earlier.start) {
		earlier, later = later, earlier
	}
	// What followed a setback is judged as its retry.
	isRetry := slices.ContainsFunc(a.waits, func(w *wait) bool {
		return !w.isOpen() && w.next != nil && w.next.first.id == later.id
	})
	if later.start.Before(earlier.end) && !isRetry {
		a.find(doubleSubmit, earlier, later,
			"%v was still open when, %v after it, the same request came as %v. Both were executed.",
			earlier, between(earlier.start, later.start), later)
	}
}
