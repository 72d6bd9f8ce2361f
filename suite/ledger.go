package suite

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/idemspec/idemspec/suite/internal/wire"
)

// A ledger knows what became of each key: which requests executed, as far as anyone can tell.
type ledger struct {
	mu       sync.Mutex
	accounts map[string]*keyAccount
	// opened lists the accounts in the order of their first use.
	opened []*keyAccount
	// hidden counts the executions that only the counter showed.
	hidden int
}

// A keyAccount is the history of one key.
type keyAccount struct {
	// turn keeps checks that share the key from racing by accident.
	turn sync.Mutex
	// opened is when the key was first sent, on the target's clock. It is set once, by the ledger.
	opened time.Time

	opener *exchange
	// latest is the last request with the key, and meddled is set once one was cut or was not the plain sample.
	latest  *exchange
	meddled bool
	// executions holds one answer for each execution seen, and each request that may have been one.
	executions []*exchange
	// planted keeps what the key created from being cleaned up, since a later run needs it.
	planted bool
	// inherited is the execution of an earlier run, for a key that one planted.
	inherited *exchange
}

func (l *ledger) account(key string) *keyAccount {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.accounts == nil {
		l.accounts = map[string]*keyAccount{}
	}
	if l.accounts[key] == nil {
		l.accounts[key] = &keyAccount{}
		l.opened = append(l.opened, l.accounts[key])
	}
	return l.accounts[key]
}

// enter books an exchange, and returns how many executions that adds.
func (s *session) enter(x *exchange) int {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	account := x.account
	if account.latest = x; account.opener == nil && (s.admitted(x) || !x.answered()) {
		account.opener = x
	}
	account.meddled = account.meddled || x.request != s.sample || x.as != nil || x.extra != nil || x.salt != "" || x.cut != wire.Cut{}
	if account.opened.IsZero() {
		account.opened = x.Sent.Add(x.advanced)
	}
	if !s.mayHaveExecuted(x) || account.inherited != nil && s.relate(account.inherited, x) == same {
		return 0
	}
	if i := slices.IndexFunc(account.executions, func(earlier *exchange) bool { return s.continues(earlier, x) }); i >= 0 {
		if earlier := account.executions[i]; len(earlier.marks) == 0 && x.succeeded() || earlier.accepted() {
			// This answer says more of the execution.
			account.executions[i], earlier.charged, x.charged = x, false, true
		}
		return 0
	}
	x.charged, account.executions = true, append(account.executions, x)
	return 1
}

func (s *session) mayHaveExecuted(x *exchange) bool {
	switch {
	case !x.Connected || x.cut.During == wire.Upload:
		return false
	case x.refused():
		return x.fails && s.admitted(x) && !s.saysBusy(x) && !s.saysConflict(x)
	}
	return !x.deferred()
}

// continues reports whether x is known to show the same execution as an earlier exchange with its key.
func (s *session) continues(earlier, x *exchange) bool {
	switch s.relate(earlier, x) {
	case same:
		return true
	case different:
		return false
	}
	isRetry := earlier.as == x.as && earlier.outgoing.URL.Path == x.outgoing.URL.Path && !s.outlived(x)
	if s.markedReplay(x) || isRetry && (s.markedReplay(earlier) || s.pending(x) || earlier.accepted()) {
		return true
	}
	// Where answers carry no identity, the counter has shown that a plain retry executes nothing.
	return isRetry && s.retriesAreFree && earlier.succeeded() && x.succeeded() && x.race == 0
}

// acquit leaves one execution for each key of these exchanges, when a counter has shown no more.
func (s *session) acquit(exchanges []*exchange) {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	for _, x := range exchanges {
		executions := x.account.executions
		proven := slices.ContainsFunc(executions, func(other *exchange) bool {
			return other != x && other.succeeded() && s.relate(other, x) != different
		})
		if x.charged && proven {
			x.charged = false
			x.account.executions = slices.DeleteFunc(executions, func(other *exchange) bool { return other == x })
			s.budget.settle(0, -1)
		}
	}
}

// bookHidden enters executions that the answers hid. Where those name none, every request is on the books already.
func (s *session) bookHidden(executions int) {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	if len(s.witness) > 0 {
		s.ledger.hidden += executions
		s.budget.settle(0, executions)
	}
}

// executions counts those that are known or possible.
func (l *ledger) executions() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	total := l.hidden
	for _, account := range l.opened {
		total += len(account.executions)
	}
	return total
}

// creations returns an exchange for each thing that may have been created, and that no later run needs.
func (l *ledger) creations() (all []*exchange) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, account := range l.opened {
		if account.planted {
			continue
		}
		if account.inherited != nil {
			all = append(all, account.inherited)
		}
		all = append(all, account.executions...)
	}
	return slices.DeleteFunc(all, func(x *exchange) bool { return x.Status >= http.StatusBadRequest })
}

// mayBeAtWork reports whether a request could meet an execution of its key.
func (l *ledger) mayBeAtWork(account *keyAccount, inRace bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return (inRace || account.opener != nil) && !slices.ContainsFunc(account.executions, func(x *exchange) bool { return x.succeeded() && !x.accepted() })
}

// opener returns the first request with a key that may have reached it, or nil.
func (l *ledger) opener(account *keyAccount) *exchange {
	l.mu.Lock()
	defer l.mu.Unlock()
	return account.opener
}

// leastRecent returns the plain execution whose key has rested the longest, if any fits, and how many of
// the owner's keys have executed meanwhile.
func (l *ledger) leastRecent(fits func(*exchange) bool) (oldest *exchange, since int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, account := range l.opened {
		isPlain := !account.meddled && len(account.executions) == 1 && account.latest.succeeded() && fits(account.executions[0])
		if isPlain && (oldest == nil || account.latest.number < oldest.account.latest.number) {
			oldest = account.executions[0]
		}
	}
	return oldest, count(l.opened, func(account *keyAccount) bool {
		return oldest != nil && slices.ContainsFunc(account.executions, func(x *exchange) bool {
			return x.succeeded() && x.salt == "" && x.as == nil && x.number > oldest.account.latest.number
		})
	})
}
