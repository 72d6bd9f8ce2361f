// Package audit tells from an API's requests what a client does wrong with its keys.
//
// Most findings are certain once their request has ended. Those about retries are not: see retry.go.
package audit

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
)

// An Auditor watches the requests of one namespace. It is safe for concurrent use.
type Auditor struct {
	namespace string
	log       func(line string)
	clock     clockwork.Clock
	// generation is how many keys and callers it remembers at least.
	generation int

	mu sync.Mutex
	sinceReset
	// beforeReset is the report on all that came before the last reset.
	beforeReset Report
}

// sinceReset is all that a reset forgets.
type sinceReset struct {
	// certain is the report without the findings that waits may yet withdraw.
	certain Report
	waits   []*wait
	// keys become oldKeys when they are many, and the older ones are forgotten.
	keys, oldKeys map[uint64]*history
	// firstSeen says when each caller first came.
	firstSeen map[uint64]time.Time
	// latest holds the last first use of a key for each request, by the request's hash.
	latest [1024]*attempt
	// lastKeyed is the latest request with a new key.
	lastKeyed *attempt
	loggedAt  map[topic]time.Time
}

var seed = maphash.MakeSeed()

// New returns an auditor that tells log, unless nil, of each finding. It may call log on any goroutine.
func New(namespace string, log func(line string)) *Auditor {
	a := &Auditor{
		namespace: namespace, log: log, clock: clockwork.NewRealClock(), generation: journal.LimitsOf(namespace).Entries,
	}
	a.Reset()
	return a
}

// Reset starts a new audit, and drops log lines that are still due.
func (a *Auditor) Reset() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, w := range a.waits {
		a.endWait(w)
	}
	a.beforeReset = a.beforeReset.Plus(a.certain)
	a.sinceReset = sinceReset{
		certain: Report{Operations: map[string]Retries{}},
		keys:    map[uint64]*history{}, oldKeys: map[uint64]*history{},
		firstSeen: map[uint64]time.Time{}, loggedAt: map[topic]time.Time{},
	}
}

// Report returns the audit since the last reset.
func (a *Auditor) Report() Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.certain.Plus(a.suspicions())
}

// ReportSinceStart is like Report, but it includes what came before each reset.
func (a *Auditor) ReportSinceStart() Report {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.beforeReset.Plus(a.certain).Plus(a.suspicions())
}

// Observe takes in a request as it starts, as it ends, or both at once.
func (a *Auditor) Observe(entry *journal.Entry) {
	if !entry.Keyed && !entry.MayTakeKey {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.certain.countIn(entry.Operation, Retries{})
	// Of a request that was turned away before it was understood, not even the key is known.
	if entry.Outcome == seam.Rejected && entry.Fingerprint == 0 {
		return
	}
	now := attemptOf(entry)
	past := a.historyOf(now)
	if !entry.Continues {
		a.arrived(now, past, entry)
	}
	if !entry.IsOpen() {
		a.ended(now, past, entry)
	}
}

func (a *Auditor) arrived(now *attempt, past *history, entry *journal.Entry) {
	a.noteCaller(now)
	a.matchWaits(now, past, entry)
	if past.first == now {
		a.checkStrength(now, entry.Body)
	} else {
		a.checkTooSoon(now, past)
	}
	if now.start.After(past.lastStart) {
		past.lastStart = now.start
	}
}

func (a *Auditor) ended(now *attempt, past *history, entry *journal.Entry) {
	a.checkSecondResult(now, past)
	a.checkReuse(now, past)
	a.checkSwallowed(now, past, entry.Body)
	a.checkFinalAnswers(now, past)
	past.add(now)
	a.awaitRetry(now, past, entry)
	a.checkOverlap(now, past)
}

func (a *Auditor) noteCaller(now *attempt) {
	if _, known := a.firstSeen[now.caller]; known {
		return
	}
	if len(a.firstSeen) == a.generation {
		clear(a.firstSeen)
	}
	a.firstSeen[now.caller] = now.start
}

// historyOf returns what is known of an attempt's key. Requests without a key share nothing.
func (a *Auditor) historyOf(now *attempt) *history {
	if now.key == "" {
		return &history{first: now}
	}
	id := now.caller ^ maphash.String(seed, now.key)
	past := a.keys[id]
	if past != nil {
		return past
	}
	if past = a.oldKeys[id]; past == nil {
		past = &history{first: now}
	}
	if len(a.keys) == a.generation {
		a.keys, a.oldKeys = a.oldKeys, a.keys
		clear(a.keys)
	}
	a.keys[id] = past
	return past
}
