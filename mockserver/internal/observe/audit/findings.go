package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/idemspec/idemspec/spec"
)

const (
	keptCases = 5
	// logPause is the least time between two log lines on one finding.
	logPause = time.Second
)

// A Report is the audit so far.
type Report struct {
	Findings []Finding `json:"findings"`
	// Lost is about requests that got no answer, and Busy about those that were told to come back.
	Lost Retries `json:"lost"`
	Busy Retries `json:"busy"`
}

// Retries counts the chances that clients had to retry, and the retries that kept their key.
type Retries struct {
	Provoked int `json:"provoked"`
	SameKey  int `json:"sameKey"`
}

// A Finding is one fault in the calls of one operation.
type Finding struct {
	Fault
	Level     spec.Level `json:"level"`
	Operation string     `json:"operation"`
	Count     int        `json:"count"`
	// Provisional says that the first key may yet be retried, which would withdraw the finding.
	Provisional bool `json:"provisional"`
	// Cases are the latest few.
	Cases []Case `json:"cases"`
}

// A Case is one occurrence of a fault.
type Case struct {
	Evidence string   `json:"evidence"`
	Requests []uint64 `json:"requests"`
}

type finding struct {
	fault     *Fault
	level     spec.Level
	operation string
	count     int
	cases     []*occurrence
	loggedAt  time.Time
}

// An occurrence is worded only when someone looks.
type occurrence struct {
	of             *finding
	earlier, later *attempt
	evidence       func(earlier, later *attempt) string
	certainAt      time.Time
	logged         bool
	withdrawn      bool
}

// find adds an occurrence to its finding, and logs it once it is certain.
func (a *Auditor) find(fault *Fault, level spec.Level, o *occurrence) {
	i := slices.IndexFunc(a.findings, func(f *finding) bool {
		return f.fault == fault && f.level == level && f.operation == o.later.operation
	})
	if i < 0 {
		i, a.findings = len(a.findings), append(a.findings, &finding{fault: fault, level: level, operation: o.later.operation})
	}
	o.of = a.findings[i]
	o.of.count++
	if len(o.of.cases) == keptCases {
		o.of.cases = slices.Delete(o.of.cases, 0, 1)
	}
	o.of.cases = append(o.of.cases, o)
	switch {
	case a.log == nil:
	case o.certainAt.IsZero():
		a.announce(o)
	default:
		a.clock.AfterFunc(a.clock.Until(o.certainAt), func() {
			a.mu.Lock()
			defer a.mu.Unlock()
			if !o.withdrawn && slices.Contains(a.findings, o.of) {
				a.announce(o)
			}
		})
	}
}

func (a *Auditor) announce(o *occurrence) {
	f := o.of
	if a.clock.Since(f.loggedAt) < logPause {
		return
	}
	f.loggedAt, o.logged = a.clock.Now(), true
	kind := "client fault"
	if f.level == spec.Advisory {
		kind = "client warning"
	}
	a.log(fmt.Sprintf("%s %s in %s: %s Cure: %s", kind, f.fault.Name, f.operation, o.evidence(o.earlier, o.later), f.fault.Cure))
}

func (a *Auditor) withdraw(o *occurrence, by *attempt) {
	o.withdrawn = true
	o.of.count--
	o.of.cases = slices.DeleteFunc(o.of.cases, func(other *occurrence) bool { return other == o })
	if o.logged {
		a.log(fmt.Sprintf("withdrawn: %s in %s. %v retried #%d, so #%d was another order.",
			o.of.fault.Name, o.of.operation, by, o.earlier.id, o.later.id))
	}
}

// Report returns the findings since the last reset: faults before warnings, and otherwise the oldest first.
func (a *Auditor) Report() Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	return Report{}.plus(a.report())
}

// ReportSinceStart is like Report, but no reset takes anything from it.
func (a *Auditor) ReportSinceStart() Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.beforeReset.plus(a.report())
}

func (a *Auditor) report() Report {
	report := Report{Lost: a.lost, Busy: a.busy}
	for _, f := range a.findings {
		if f.count > 0 {
			report.Findings = append(report.Findings, a.word(f))
		}
	}
	return report
}

// plus returns the sum of a report and a later one, in order.
func (r Report) plus(later Report) Report {
	sum := Report{Findings: append([]Finding{}, r.Findings...), Lost: r.Lost.plus(later.Lost), Busy: r.Busy.plus(later.Busy)}
	for _, next := range later.Findings {
		i := slices.IndexFunc(r.Findings, func(f Finding) bool {
			return f.Name == next.Name && f.Level == next.Level && f.Operation == next.Operation
		})
		if i < 0 {
			sum.Findings = append(sum.Findings, next)
			continue
		}
		cases := slices.Concat(r.Findings[i].Cases, next.Cases)
		sum.Findings[i].Cases = cases[max(len(cases)-keptCases, 0):]
		sum.Findings[i].Count += next.Count
	}
	slices.SortStableFunc(sum.Findings, func(x, y Finding) int { return cmp.Compare(y.Level, x.Level) })
	return sum
}

func (r Retries) plus(other Retries) Retries {
	return Retries{r.Provoked + other.Provoked, r.SameKey + other.SameKey}
}

func (a *Auditor) word(f *finding) Finding {
	cases := slices.Clone(f.cases)
	// Withdrawals may have emptied the latest few while older cases stand.
	for _, open := range a.unanswered {
		if o := open.suspicion; o != nil && o.of == f && len(cases) == 0 {
			cases = append(cases, o)
		}
	}
	worded := Finding{Fault: *f.fault, Level: f.level, Operation: f.operation, Count: f.count, Provisional: f.count == len(cases), Cases: []Case{}}
	for _, o := range cases {
		requests := slices.Compact([]uint64{o.earlier.id, o.later.id})
		worded.Cases = append(worded.Cases, Case{Evidence: o.evidence(o.earlier, o.later), Requests: requests})
		worded.Provisional = worded.Provisional && a.clock.Now().Before(o.certainAt)
	}
	return worded
}
