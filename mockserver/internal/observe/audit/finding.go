package audit

import (
	"fmt"
	"slices"
	"time"

	"github.com/idemspec/idemspec/spec"
)

// logPause is the least time between two log lines on one finding.
const logPause = time.Second

// finding makes a finding with one case, at the usual level of its fault. The arguments must never change.
func (a *Auditor) finding(fault Fault, earlier, later *attempt, format string, args ...any) *Finding {
	requests := slices.Compact([]uint64{earlier.id, later.id})
	wording := func() string { return fmt.Sprintf(format, args...) }
	return &Finding{
		Fault: fault, Level: fault.level, Operation: later.operation, Count: 1, Upstream: fault == twoResults,
		Cases: []Case{{Requests: requests, Namespace: a.namespace, wording: wording}},
	}
}

// find reports and logs what is certain.
func (a *Auditor) find(fault Fault, earlier, later *attempt, format string, args ...any) {
	a.report(a.finding(fault, earlier, later, format, args...))
}

func (a *Auditor) report(f *Finding) {
	a.logFinding(f)
	a.certain.add(*f)
}

// logFinding reports whether it has written a line.
func (a *Auditor) logFinding(f *Finding) bool {
	if a.log == nil || a.clock.Since(a.loggedAt[f.topic()]) < logPause {
		return false
	}
	if len(a.loggedAt) == maxFindings {
		clear(a.loggedAt)
	}
	a.loggedAt[f.topic()] = a.clock.Now()
	kind := "client fault"
	if f.Upstream {
		kind = "fault"
	} else if f.Level == spec.Advisory {
		kind = "client warning"
	}
	a.log(fmt.Sprintf("%s %s: %s Cure: %s", kind, a.place(f), f.Cases[0].worded().Evidence, f.Cure))
	return true
}

// place names a finding in the log.
func (a *Auditor) place(f *Finding) string {
	if a.namespace == "" {
		return f.Name + " in " + f.Operation
	}
	return fmt.Sprintf("%s in %s of %q", f.Name, f.Operation, a.namespace)
}
