package audit

import (
	"cmp"

	"github.com/idemspec/idemspec/spec"
)

// checkOverlap looks for equal requests that were open at the same time, and both ran.
func (a *Auditor) checkOverlap(now *attempt, past *history) {
	if !now.executed || now.key == "" || past.first.id != now.id || past.first.suspected {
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
	gaveUpFirst := earlier.abandoned && later.start.Sub(earlier.start) > slack && earlier.end.Sub(later.start) < slack
	if later.start.Before(earlier.end) && !gaveUpFirst {
		a.find(doubleSubmit, spec.Advisory, newCase(earlier, later,
			"%v was still open when, %v after it, the same request came as %v. Both were executed.",
			earlier, between(earlier.start, later.start), later))
	}
}
