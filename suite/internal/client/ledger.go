package client

import (
	"slices"
	"sync"
	"time"

	"github.com/idemspec/idemspec/suite/internal/history"
)

// A Ledger knows what became of each key: which requests executed, as far as anyone can tell.
type Ledger struct {
	budget *Budget

	mu   sync.Mutex
	keys map[string]*keyRecord
	// inOrder lists the keys in the order of their first use.
	inOrder []*keyRecord
	// hidden counts the executions that only a counter showed.
	hidden int
}

type keyRecord struct {
	slot string
	// turn keeps checks that share the key from racing by accident.
	turn sync.Mutex

	firstSent      time.Time
	opener, latest *history.Exchange
	// executions holds one answer for each execution seen, and each request that may have been one.
	executions []*history.Exchange
	// saved keeps what the key created from being cleaned up, since a later run needs it.
	saved bool
	// inherited is the execution of an earlier run, for a key that one saved.
	inherited *history.Exchange
}

func (l *Ledger) record(slot string) *keyRecord {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.keys[slot] == nil {
		l.keys[slot] = &keyRecord{slot: slot}
		l.inOrder = append(l.inOrder, l.keys[slot])
	}
	return l.keys[slot]
}

// A keyState is what is known of a key at one moment.
type keyState struct {
	opener, latest *history.Exchange
	// completed is a result of the key, or nil.
	completed *history.Exchange
}

func (l *Ledger) state(slot string) keyState {
	key := l.record(slot)
	l.mu.Lock()
	defer l.mu.Unlock()
	state := keyState{opener: key.opener, latest: key.latest}
	if i := slices.IndexFunc(key.executions, (*history.Exchange).Completed); i >= 0 {
		state.completed = key.executions[i]
	}
	return state
}

// enter books an exchange, tells it of its key's past, and reports whether it counts as one more execution.
func (l *Ledger) enter(x *history.Exchange) bool {
	key := l.record(x.Slot())
	l.mu.Lock()
	defer l.mu.Unlock()
	if key.opener == nil && (x.Admitted() || !x.Answered()) {
		key.opener = x
	}
	if key.firstSent.IsZero() {
		key.firstSent = x.Sent.Add(x.ClockShift)
	}
	key.latest, x.Opener, x.KeyFirstSent = x, key.opener, key.firstSent
	if !x.MayHaveExecuted() || key.inherited != nil && key.inherited.SameExecution(x) {
		return false
	}
	i := slices.IndexFunc(key.executions, x.Continues)
	if i < 0 {
		key.executions = append(key.executions, x)
		return true
	}
	if earlier := key.executions[i]; len(earlier.Marks) == 0 && x.Succeeded() || earlier.Accepted() {
		key.executions[i] = x // this answer says more of the execution
	}
	return false
}

// RefundUnexecuted leaves one execution for each key of these exchanges, which were shown to have caused no more.
func (l *Ledger) RefundUnexecuted(exchanges []*history.Exchange) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, x := range exchanges {
		key := l.keys[x.Slot()]
		hasOther := slices.ContainsFunc(key.executions, func(other *history.Exchange) bool {
			return other != x && other.Succeeded() && !other.OtherExecution(x)
		})
		if i := slices.Index(key.executions, x); i >= 0 && hasOther {
			key.executions = slices.Delete(key.executions, i, i+1)
			l.budget.settle(0, -1, 0)
		}
	}
}

// BookCounted books as hidden all that a counter has shown beyond the successes of the owner. It may show no others.
func (l *Ledger) BookCounted(counted int) {
	l.mu.Lock()
	counted -= l.hidden
	for _, key := range l.inOrder {
		counted -= history.HowMany(key.executions, func(x *history.Exchange) bool {
			return x.Succeeded() && x.Caller == history.Owner
		})
	}
	l.mu.Unlock()
	l.BookHidden(max(counted, 0))
}

// BookHidden books executions that only a counter has shown.
func (l *Ledger) BookHidden(executions int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hidden += executions
	l.budget.settle(0, executions, 0)
}

// Executions counts those that are known or possible.
func (l *Ledger) Executions() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	total := l.hidden
	for _, key := range l.inOrder {
		total += len(key.executions)
	}
	return total
}

// KeysSince counts the owner's keys that have executed since an exchange's key was last used.
func (l *Ledger) KeysSince(x *history.Exchange) int {
	lastUse := l.state(x.Slot()).latest.Number
	l.mu.Lock()
	defer l.mu.Unlock()
	return history.HowMany(l.inOrder, func(key *keyRecord) bool {
		return slices.ContainsFunc(key.executions, func(other *history.Exchange) bool {
			return other.Succeeded() && other.Key != "" && other.Caller == history.Owner && other.Number > lastUse
		})
	})
}

// SharesWithOtherKey reports whether an exchange's key was given a result that another key of the same caller and
// request got too.
func (l *Ledger) SharesWithOtherKey(x *history.Exchange) bool {
	own := l.record(x.Slot())
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.inOrder, func(key *keyRecord) bool {
		return key != own && slices.ContainsFunc(key.executions, func(other *history.Exchange) bool {
			isAlike := other.Caller == x.Caller && other.Request.URL().String() == x.Request.URL().String() &&
				other.SharedParent == "" && x.SharedParent == ""
			return isAlike && other.Key != x.Key && slices.ContainsFunc(own.executions, other.SameExecution)
		})
	})
}

// Inherit opens the record of a key that an earlier run executed.
func (l *Ledger) Inherit(first *history.Exchange) {
	key := l.record(first.Slot())
	l.mu.Lock()
	defer l.mu.Unlock()
	key.firstSent, key.opener, key.latest, key.inherited = first.Sent, first, first, first
	first.Opener, first.KeyFirstSent = first, first.Sent
}

// Save keeps what an exchange's key created from being cleaned up.
func (l *Ledger) Save(x *history.Exchange) {
	key := l.record(x.Slot())
	l.mu.Lock()
	defer l.mu.Unlock()
	key.saved = true
}

// Creations returns, key by key, the exchanges that may have created something that no later run needs.
func (l *Ledger) Creations() (all [][]*history.Exchange) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range l.inOrder {
		executions := append([]*history.Exchange{key.inherited}, key.executions...)
		creations := history.Where(executions, func(x *history.Exchange) bool {
			return x != nil && !key.saved && (!x.Fails || x.Succeeded())
		})
		if len(creations) > 0 {
			all = append(all, creations)
		}
	}
	return all
}

// IsSaved reports whether a later run needs what was made for a key.
func (l *Ledger) IsSaved(slot string) bool {
	key := l.record(slot)
	l.mu.Lock()
	defer l.mu.Unlock()
	return key.saved
}

// LatestSlots lists the keys that came into use last.
func (l *Ledger) LatestSlots(most int) (slots []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range l.inOrder[max(len(l.inOrder)-most, 0):] {
		slots = append(slots, key.slot)
	}
	return slots
}
