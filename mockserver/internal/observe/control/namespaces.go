package control

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/idemspec/idemspec/mockserver/internal/observe/audit"
	"github.com/idemspec/idemspec/mockserver/internal/observe/journal"
	"github.com/idemspec/idemspec/mockserver/internal/observe/scenario"
)

// NamespaceHeader puts an API call or a control call into a namespace.
const NamespaceHeader = "Idemspec-Namespace"

const (
	maxNamespaces = 1000
	maxName       = 200
)

var (
	errBadName = fmt.Errorf("%s must be sent once, with a name of 1 to %d printable ASCII characters",
		NamespaceHeader, maxName)
	errTooManyNamespaces = fmt.Errorf("there may be at most %d namespaces; end each one after its test with "+
		"DELETE %snamespace, or all of them with POST %[2]sreset", maxNamespaces, Prefix)
	errNoNamespace = errors.New("name the namespace in the header " + NamespaceHeader)
)

// A State is all that is set up for the requests of one namespace, and all that is recorded of them.
type State struct {
	// Namespace is empty for the requests that name none.
	Namespace string
	Rules     *scenario.Rules
	Journal   *journal.Journal
	Auditor   *audit.Auditor
	// instance tells a caller that ids have begun at 1 again.
	instance string
	data     atomic.Pointer[Data]
}

func (s *State) reset() {
	s.Rules.Reset()
	s.Journal.Reset()
	s.Auditor.Reset()
}

// Namespaces holds a state for each namespace, from its first use until it is removed. It is safe for concurrent use.
type Namespaces struct {
	// Default is for the requests without a namespace.
	Default *State
	rules   scenario.Initial
	log     func(line string)

	mu    sync.Mutex
	named map[string]*State
	// removed is the audit of the namespaces that are gone.
	removed audit.Report
}

// NewNamespaces starts each namespace with the given rules. Findings go to log, unless it is nil.
func NewNamespaces(rules scenario.Initial, log func(line string)) *Namespaces {
	n := &Namespaces{rules: rules, log: log, named: map[string]*State{}}
	n.Default = n.newState("")
	return n
}

func (n *Namespaces) newState(name string) *State {
	limits := journal.LimitsOf(name)
	auditor := audit.New(name, n.log)
	return &State{
		Namespace: name, Rules: scenario.NewRules(n.rules, 10*limits.Entries),
		Journal: journal.New(limits, auditor.Observe), Auditor: auditor, instance: rand.Text(),
	}
}

// namespaceOf refuses an empty name, which an unset variable gives: a reset without a name would wipe every namespace.
func namespaceOf(r *http.Request) (string, error) {
	names := r.Header[NamespaceHeader]
	if len(names) == 0 {
		return "", nil
	}
	name, isUnprintable := names[0], func(r rune) bool { return r < ' ' || r > '~' }
	if len(names) > 1 || name == "" || len(name) > maxName || strings.ContainsFunc(name, isUnprintable) {
		return "", errBadName
	}
	return name, nil
}

// Of returns the state of a request's namespace. An error is the caller's.
func (n *Namespaces) Of(r *http.Request) (*State, error) {
	name, err := namespaceOf(r)
	switch {
	case err != nil:
		return nil, err
	case name == "":
		return n.Default, nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.named[name] == nil {
		if len(n.named) == maxNamespaces {
			return nil, errTooManyNamespaces
		}
		n.named[name] = n.newState(name)
	}
	return n.named[name], nil
}

// Reset resets the default state, and removes every namespace.
func (n *Namespaces) Reset() {
	n.Default.reset()
	for _, name := range n.names() {
		n.remove(name)
	}
}

// Release ends all rules, and lets go of every held answer.
func (n *Namespaces) Release() {
	for _, state := range n.states() {
		state.Rules.Reset()
		state.Rules.Clear()
	}
}

// Close also stops the audits.
func (n *Namespaces) Close() {
	n.Release()
	for _, state := range n.states() {
		state.Auditor.Reset()
	}
}

func (n *Namespaces) states() []*State {
	n.mu.Lock()
	defer n.mu.Unlock()
	return append(slices.Collect(maps.Values(n.named)), n.Default)
}

func (n *Namespaces) names() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(maps.Keys(n.named))
}

func (n *Namespaces) remove(name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if state := n.named[name]; state != nil {
		state.reset()
		n.removed = n.removed.Plus(state.Auditor.ReportSinceStart())
		delete(n.named, name)
	}
}

// auditSinceStart covers every request that has come, in any namespace.
func (n *Namespaces) auditSinceStart() audit.Report {
	n.mu.Lock()
	defer n.mu.Unlock()
	sum := n.removed.Plus(n.Default.Auditor.ReportSinceStart())
	for _, name := range slices.Sorted(maps.Keys(n.named)) {
		sum = sum.Plus(n.named[name].Auditor.ReportSinceStart())
	}
	return sum
}
