package audit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/idemspec/idemspec/spec"
)

const (
	keptCases = 5
	// These are needed for a proxy, which has no end of operations.
	maxFindings, maxOperations = 1000, 1000
)

// A Report is the audit so far.
type Report struct {
	// Findings has faults before warnings.
	Findings []Finding `json:"findings"`
	// Lost is about requests that got no answer, and Busy about those that were told to come back.
	Lost Retries `json:"lost"`
	Busy Retries `json:"busy"`
	// Operations has the sum of both for each operation that takes a key, or may, and was called.
	Operations map[string]Retries `json:"operations"`
}

// Retries counts the chances that clients had to retry, and the retries that kept their key.
type Retries struct {
	Provoked int `json:"provoked"`
	SameKey  int `json:"sameKey"`
}

func (r Retries) plus(other Retries) Retries {
	return Retries{r.Provoked + other.Provoked, r.SameKey + other.SameKey}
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
	Cases []Case `json:"cases"`
}

// A topic is what the cases of one finding have in common.
type topic struct {
	fault, operation string
	level            spec.Level
}

func (f *Finding) topic() topic { return topic{f.Name, f.Operation, f.Level} }

// A Case is one occurrence of a fault.
type Case struct {
	Evidence string   `json:"evidence"`
	Requests []uint64 `json:"requests"`
	// Namespace is the one whose journal has those requests.
	Namespace string `json:"namespace,omitempty"`

	// wording makes the evidence later. Of a flood of cases, few are ever read.
	wording func() string
}

func (c Case) worded() Case {
	if c.wording != nil {
		c.Evidence, c.wording = c.wording(), nil
	}
	return c
}

// Plus returns the sum of two reports, and changes neither.
func (r Report) Plus(later Report) Report {
	sum := Report{
		Findings: []Finding{}, Lost: r.Lost.plus(later.Lost), Busy: r.Busy.plus(later.Busy),
		Operations: map[string]Retries{},
	}
	maps.Copy(sum.Operations, r.Operations)
	for operation, retries := range later.Operations {
		sum.countIn(operation, retries)
	}
	for _, finding := range slices.Concat(r.Findings, later.Findings) {
		finding.Cases = slices.Clone(finding.Cases)
		for i, c := range finding.Cases {
			finding.Cases[i] = c.worded()
		}
		sum.add(finding)
	}
	slices.SortStableFunc(sum.Findings, func(x, y Finding) int { return cmp.Compare(y.Level, x.Level) })
	return sum
}

// add takes over the cases of a finding.
func (r *Report) add(later Finding) {
	for i := range r.Findings {
		if f := &r.Findings[i]; f.topic() == later.topic() {
			f.Count, f.Cases = f.Count+later.Count, append(f.Cases, later.Cases...)
			f.Cases = slices.Delete(f.Cases, 0, max(len(f.Cases)-keptCases, 0))
			f.Provisional = f.Provisional && later.Provisional
			return
		}
	}
	if len(r.Findings) < maxFindings {
		r.Findings = append(r.Findings, later)
	}
}

// count adds to the figures of an attempt's operation, and to those of its setback.
func (r *Report) count(of *attempt, more Retries) {
	r.countIn(of.operation, more)
	if kind := of.setback.kind; kind == busy || kind == refused {
		r.Busy = r.Busy.plus(more)
	} else {
		r.Lost = r.Lost.plus(more)
	}
}

func (r *Report) countIn(operation string, more Retries) {
	if retries, known := r.Operations[operation]; known || len(r.Operations) < maxOperations {
		r.Operations[operation] = retries.plus(more)
	}
}
