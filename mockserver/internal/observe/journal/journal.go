// Package journal keeps an API's latest requests, for the dashboard and the client audit.
// Recording is on every request's path, so all formatting waits until someone looks.
package journal

import (
	"slices"
	"sync"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

// Limits say when a journal forgets its oldest entries.
type Limits struct{ Entries, Bytes int }

// LimitsOf returns the limits of a namespace. One with a name holds only a test or a few, and there may be many.
func LimitsOf(namespace string) Limits {
	if namespace == "" {
		return Limits{Entries: 10_000, Bytes: 32 << 20}
	}
	return Limits{Entries: 1000, Bytes: 1 << 20}
}

// Totals count everything since the last reset, forgotten entries too.
type Totals struct {
	Requests   int `json:"requests"`
	Executions int `json:"executions"`
	Charges    int `json:"charges"`
	Replays    int `json:"replays"`
	Conflicts  int `json:"conflicts"`
	Lost       int `json:"lost"`
}

// A Journal is safe for concurrent use.
type Journal struct {
	limits  Limits
	observe func(*Entry)

	mu sync.Mutex
	// entries have consecutive IDs, from oldest on.
	entries []*Entry
	oldest  uint64
	// resetAt is the first ID after the last reset.
	resetAt  uint64
	revision uint64
	bytes    int
	totals   Totals
}

// New returns an empty journal that shows each new entry to observe.
func New(limits Limits, observe func(*Entry)) *Journal {
	return &Journal{limits: limits, observe: observe, oldest: 1}
}

// Start shows a request as running, and sets its ID. It is optional, for requests that take a while.
func (j *Journal) Start(event *Event) {
	running := *event
	running.Outcome, running.End = Running, event.Start
	j.Record(&running)
	event.ID = running.ID
}

// Record notes how a request ended, or that its answer is held, and sets its ID. Call it before the client can
// learn the end, so that no retry is recorded ahead of its cause.
func (j *Journal) Record(event *Event) {
	entry := newEntry(event)
	j.mu.Lock()
	switch {
	case entry.ID == 0:
		j.append(entry)
	case entry.ID < j.resetAt:
		j.mu.Unlock()
		return
	default:
		j.replace(entry)
	}
	j.count(event)
	j.mu.Unlock()
	event.ID = entry.ID
	j.observe(entry)
}

// Charge bills the execution that a started request began. It is for work that may outlive its request,
// whose event then leaves Charged at zero.
func (j *Journal) Charge(id uint64, units int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if id < j.resetAt {
		return
	}
	j.totals.Charges += units
	if old := j.find(id); old != nil {
		charged := *old
		charged.Charged = units
		j.replace(&charged)
	}
}

func (j *Journal) next() uint64 { return j.oldest + uint64(len(j.entries)) }

func (j *Journal) append(entry *Entry) {
	j.bytes += entry.size()
	for len(j.entries) == j.limits.Entries || j.bytes > j.limits.Bytes {
		j.bytes -= j.entries[0].size()
		j.entries[0], j.entries = nil, j.entries[1:]
		j.oldest++
	}
	j.revision++
	j.totals.Requests++
	entry.ID, entry.Revision = j.next(), j.revision
	j.entries = append(j.entries, entry)
}

func (j *Journal) replace(entry *Entry) {
	if old := j.find(entry.ID); old != nil {
		j.revision++
		j.bytes += entry.size() - old.size()
		entry.Charged, entry.Revision = max(entry.Charged, old.Charged), j.revision
		j.entries[entry.ID-j.oldest] = entry
	}
}

func (j *Journal) find(id uint64) *Entry {
	if id < j.oldest || id >= j.next() {
		return nil
	}
	return j.entries[id-j.oldest]
}

// count adds an event to the totals. A held request is recorded twice, but its work counts only the first time.
func (j *Journal) count(e *Event) {
	if !e.IsOpen() && !e.Answered() {
		j.totals.Lost++
	}
	if e.Outcome == Running || e.counted {
		return
	}
	e.counted = true
	j.totals.Charges += e.Charged
	if e.Executed {
		j.totals.Executions++
	}
	switch e.Outcome {
	case seam.Replayed:
		j.totals.Replays++
	case seam.Conflict:
		j.totals.Conflicts++
	}
}

// Reset forgets everything, and ignores the end of requests that started earlier.
func (j *Journal) Reset() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.oldest = j.next()
	j.entries, j.resetAt, j.bytes, j.totals = nil, j.oldest, 0, Totals{}
}

// Changes are the entries that are newer than some revision.
type Changes struct {
	Entries  []*Entry
	Revision uint64
	// Oldest is the lowest ID that is still kept, and Latest the highest that has been given.
	Oldest, Latest uint64
	Totals         Totals
}

// Since returns what was added or changed after a revision, by ID. Since zero is everything.
func (j *Journal) Since(revision uint64) Changes {
	j.mu.Lock()
	defer j.mu.Unlock()
	changes := Changes{Revision: j.revision, Oldest: j.oldest, Latest: j.next() - 1, Totals: j.totals}
	for _, entry := range j.entries {
		if entry.Revision > revision {
			changes.Entries = append(changes.Entries, entry)
		}
	}
	return changes
}

// Find returns an entry, or nil if it is forgotten. For a conflict it also returns the request that took the key,
// or else a repeat of that, or nil.
func (j *Journal) Find(id uint64) (entry, first *Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if entry = j.find(id); entry == nil || entry.Outcome != seam.Conflict {
		return entry, nil
	}
	var standIn *Entry
	for _, e := range slices.Backward(j.entries) {
		sameKey := e.Key == entry.Key && e.Caller == entry.Caller && e.Route == entry.Route
		if sameKey && !e.Start.After(entry.End) && (e.Fingerprint != entry.Fingerprint || e.Fingerprint == 0) {
			// The scenario expired executes beside the key, and leaves it with the request that had it.
			if e.Executed && e.Scenario.Answer != scenario.Expired {
				return entry, e
			}
			if standIn == nil && slices.Contains(holdingOutcomes, e.Outcome) {
				standIn = e
			}
		}
	}
	return entry, standIn
}

// holdingOutcomes are those of a request that has its key, or equals the one that has.
var holdingOutcomes = []seam.Outcome{seam.Replayed, seam.Pending, Running, Unknown}
