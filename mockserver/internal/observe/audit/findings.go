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
	// maxFindings is needed for a proxy, which has no end of operations.
	maxFindings = 1000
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
	// Upstream says that the fault is that of the API behind a proxy, and not the client's.
	Upstream bool `json:"upstream,omitempty"`
	// Cases are the latest few.
	Cases []*Case `json:"cases"`

	loggedAt time.Time
}

func (f *Finding) isSameAs(other *Finding) bool {
	return f.Name == other.Name && f.Level == other.Level && f.Operation == other.Operation
}

func (f *Finding) add(count int, cases ...*Case) {
	cases = slices.Concat(f.Cases, cases)
	f.Count, f.Cases = f.Count+count, cases[max(len(cases)-keptCases, 0):]
}

// A Case is one occurrence of a fault.
type Case struct {
	Evidence string   `json:"evidence"`
	Requests []uint64 `json:"requests"`
	// Namespace is the one whose journal has those requests.
	Namespace string `json:"namespace,omitempty"`

	of             *Finding
	earlier, later *attempt
	// Until certainAt it may be withdrawn, and is not logged.
	certainAt         time.Time
	logged, withdrawn bool
}

func newCase(earlier, later *attempt, format string, args ...any) *Case {
	requests := slices.Compact([]uint64{earlier.id, later.id})
	return &Case{Evidence: fmt.Sprintf(format, args...), Requests: requests, earlier: earlier, later: later}
}

// find adds a case to its finding, and logs it once it is certain.
func (a *Auditor) find(fault Fault, level spec.Level, c *Case) {
	c.of = &Finding{Fault: fault, Level: level, Operation: c.later.operation, Upstream: fault == twoResults}
	if i := slices.IndexFunc(a.findings, c.of.isSameAs); i >= 0 {
		c.of = a.findings[i]
	} else if len(a.findings) < maxFindings {
		a.findings = append(a.findings, c.of)
	}
	c.Namespace = a.namespace
	c.of.add(1, c)
	switch {
	case a.log == nil:
	case c.certainAt.IsZero():
		a.logCase(c)
	default:
		a.clock.AfterFunc(a.clock.Until(c.certainAt), func() {
			a.mu.Lock()
			defer a.mu.Unlock()
			if !c.withdrawn && slices.Contains(a.findings, c.of) {
				a.logCase(c)
			}
		})
	}
}

func (a *Auditor) logCase(c *Case) {
	f := c.of
	if a.clock.Since(f.loggedAt) < logPause {
		return
	}
	f.loggedAt, c.logged = a.clock.Now(), true
	kind := "client fault"
	if f.Upstream {
		kind = "fault"
	} else if f.Level == spec.Advisory {
		kind = "client warning"
	}
	a.log(fmt.Sprintf("%s %s in %s: %s Cure: %s", kind, f.Name, f.Operation, c.Evidence, f.Cure))
}

func (a *Auditor) withdraw(c *Case, by *attempt) {
	c.withdrawn = true
	c.of.Count--
	c.of.Cases = slices.DeleteFunc(c.of.Cases, func(other *Case) bool { return other == c })
	if c.logged {
		a.log(fmt.Sprintf("withdrawn: %s in %s. %v retried #%d, so #%d was another order.",
			c.of.Name, c.of.Operation, by, c.earlier.id, c.later.id))
	}
}

// Report returns the findings since the last reset: faults before warnings, and otherwise the oldest first.
func (a *Auditor) Report() Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.addTo(Report{})
}

// ReportSinceStart is like Report, but it includes what came before each reset.
func (a *Auditor) ReportSinceStart() Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.addTo(a.beforeReset)
}

// addTo returns the sum of an earlier report and the current findings.
func (a *Auditor) addTo(earlier Report) Report {
	current := Report{Lost: a.lost, Busy: a.busy}
	for _, f := range a.findings {
		if f.Count > 0 {
			current.Findings = append(current.Findings, a.snapshot(f))
		}
	}
	return earlier.Plus(current)
}

// Plus returns the sum of two reports.
func (r Report) Plus(later Report) Report {
	sum := Report{append([]Finding{}, r.Findings...), r.Lost.plus(later.Lost), r.Busy.plus(later.Busy)}
	for _, f := range later.Findings {
		if i := slices.IndexFunc(r.Findings, func(old Finding) bool { return f.isSameAs(&old) }); i >= 0 {
			sum.Findings[i].add(f.Count, f.Cases...)
		} else if len(sum.Findings) < maxFindings {
			sum.Findings = append(sum.Findings, f)
		}
	}
	slices.SortStableFunc(sum.Findings, func(x, y Finding) int { return cmp.Compare(y.Level, x.Level) })
	return sum
}

func (r Retries) plus(other Retries) Retries {
	return Retries{r.Provoked + other.Provoked, r.SameKey + other.SameKey}
}

func (a *Auditor) snapshot(f *Finding) Finding {
	copied := *f
	copied.Cases = append([]*Case{}, f.Cases...)
	// Withdrawals may have removed the latest few cases while older ones stand.
	for _, open := range a.unanswered {
		if open.suspicion != nil && open.suspicion.of == f && len(copied.Cases) == 0 {
			copied.Cases = append(copied.Cases, open.suspicion)
		}
	}
	isCertain := func(c *Case) bool { return !a.clock.Now().Before(c.certainAt) }
	copied.Provisional = f.Count == len(copied.Cases) && !slices.ContainsFunc(copied.Cases, isCertain)
	return copied
}
