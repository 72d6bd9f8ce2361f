// Package audit tells from an API's requests what a client does wrong with its keys.
package audit

import (
	"hash/maphash"
	"sync"

	"github.com/jonboulle/clockwork"

	"github.com/idemspec/idemspec/internal/seam"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
)

// An Auditor watches requests. It is safe for concurrent use.
type Auditor struct {
	namespace string
	log       func(line string)
	clock     clockwork.Clock
	seed      maphash.Seed

	mu sync.Mutex
	sinceReset
	// beforeReset is the report on all that came before the last reset.
	beforeReset Report
}

// sinceReset is all that a reset forgets.
type sinceReset struct {
	findings   []*Finding
	lost, busy Retries

	// keys become oldKeys when they are many, and the older ones are forgotten.
	keys, oldKeys map[uint64]*history
	unanswered    []*unanswered
	// latest holds the last first use of a key for each request, by the request's hash.
	latest [1024]*attempt
	visits map[visitor]*visit
	// lastNew is the latest request with a new key or none, and lastKeyed that with a new key.
	lastNew, lastKeyed *attempt
}

// New returns an auditor that tells log, unless nil, of each finding. It may call log on any goroutine.
func New(namespace string, log func(line string)) *Auditor {
	a := &Auditor{namespace: namespace, log: log, clock: clockwork.NewRealClock(), seed: maphash.MakeSeed()}
	a.Reset()
	return a
}

// Reset starts a new audit, and drops log lines that are still due.
func (a *Auditor) Reset() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.beforeReset = a.addTo(a.beforeReset)
	for i := range a.beforeReset.Findings {
		a.beforeReset.Findings[i].Provisional = false
	}
	a.sinceReset = sinceReset{keys: map[uint64]*history{}, visits: map[visitor]*visit{}}
}

// Observe takes in a request as it starts, as it ends, or both at once.
func (a *Auditor) Observe(entry *journal.Entry) {
	if !entry.Keyed && entry.Site == "" {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.noteVisit(entry)
	// Of a request that was turned away before it was understood, not even the key is known.
	if !entry.Keyed || entry.Outcome == seam.Rejected && entry.Fingerprint == 0 {
		return
	}
	now := attemptOf(entry)
	past := a.historyOf(now)
	if !entry.Continues {
		a.arrived(now, past)
	}
	if !entry.IsOpen() {
		a.ended(now, past)
	}
}

func (a *Auditor) arrived(now *attempt, past *history) {
	if past.first != now {
		a.keyCameBack(now, past)
		a.checkWait(now, past)
		return
	}
	a.checkNewKey(now)
	a.checkStrength(now)
}

func (a *Auditor) ended(now *attempt, past *history) {
	a.checkSecondResult(now, past)
	a.checkReuse(now, past)
	a.checkFinalAnswers(now, past)
	a.awaitRetry(now, past)
	a.checkOverlap(now, past)
	past.add(now)
}

// historyOf returns what is known of an attempt's key. Requests without a key share nothing.
func (a *Auditor) historyOf(now *attempt) *history {
	if now.key == "" {
		return &history{first: now}
	}
	id := now.caller ^ maphash.String(a.seed, now.key)
	past := a.keys[id]
	if past != nil {
		return past
	}
	if past = a.oldKeys[id]; past == nil {
		past = &history{first: now}
	}
	if len(a.keys) == journal.LimitsOf(a.namespace).Entries {
		a.keys, a.oldKeys = make(map[uint64]*history, len(a.keys)), a.keys
	}
	a.keys[id] = past
	return past
}
