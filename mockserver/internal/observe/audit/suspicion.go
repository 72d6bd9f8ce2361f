package audit

import (
	"slices"
	"time"

	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/spec"
)

// grace is how long a key has to come back, beyond Retry-After, before the log is told.
const grace = 2 * time.Second

// suspicions returns what the waits would come to if none of their keys came back.
func (a *Auditor) suspicions() (report Report) {
	for _, w := range a.waits {
		if f := a.suspicionOf(w); f != nil {
			f.Provisional = a.clock.Now().Before(w.certainAt)
			report.add(*f)
		}
	}
	return report
}

// suspicionOf returns what the client did wrong if a wait's key never comes back, or nil.
func (a *Auditor) suspicionOf(w *wait) *Finding {
	switch result := w.past.result; {
	case w.isOpen(), result != nil && result.end.Before(w.start):
		return nil
	case w.next != nil:
		return a.repeatOf(w)
	case w.setback.kind == busy && w.past.wasExecuted():
		return a.finding(gaveUpInProgress, w.past.first, w.attempt,
			"The work of %v was done. #%d %s, and the client did not ask again.", w.past.first, w.id, w.ending())
	}
	return nil
}

// repeatOf judges the request that followed a wait's.
func (a *Auditor) repeatOf(w *wait) *Finding {
	repeat, fault := w.next.first, newKeyOnRetry
	switch {
	case repeat.key == "":
		fault = keylessRetry
	case repeat.page != w.page:
		fault = keyLostOnReload
	case w.setback.kind == busy:
		fault = newKeyAfterBusy
	}
	f := a.finding(fault, w.attempt, repeat, "%v %s; %v later the same request came as %v.%s",
		w.attempt, w.ending(), between(w.end, repeat.start), repeat, differences(w.attempt, repeat))

	// Outside a namespace, the two may be from two tests with one fixture, of which the first gave up.
	var doubt string
	switch gaveUp := w.past.keptAfter(w.setback); {
	case !w.past.mayHaveRun && gaveUp:
		return nil
	case !w.past.mayHaveRun:
		doubt = " The first was refused, so nothing was done twice."
	case a.namespace != "", w.key == "": // no test gives up on a key that it never had
	case gaveUp:
		doubt = " The client had given up on the first key, so this is right only if it was another order."
	case w.next.keptAfter(w.setback):
		doubt = " The client kept the second key after the same trouble, so this may be another order."
	}
	if doubt != "" {
		f.Level, f.Cases[0] = spec.Advisory, f.Cases[0].worded()
		f.Cases[0].Evidence += doubt
	}
	return f
}

func differences(first, repeat *attempt) (remarks string) {
	if !first.asksAs(repeat) {
		remarks += " Only a time in it had changed."
	}
	if first.caller != repeat.caller {
		remarks += " It had a new credential, as after a token refresh."
	}
	if first.page != repeat.page {
		remarks += " In between, " + journal.PageHeader + " changed."
	}
	if repeat.notice != "" {
		remarks += " " + repeat.notice
	}
	return remarks
}

// suspect gives the key of a wait its time to come back, and then logs what stands.
func (a *Auditor) suspect(w *wait) {
	if a.suspicionOf(w) == nil {
		return
	}
	if w.certainAt = a.clock.Now(); w.key != "" {
		w.certainAt = w.certainAt.Add(grace + w.retryAfter)
	}
	if a.log == nil {
		return
	}
	a.clock.AfterFunc(a.clock.Until(w.certainAt), func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if f := a.suspicionOf(w); f != nil && slices.Contains(a.waits, w) && a.logFinding(f) {
			w.logged = f
		}
	})
}
