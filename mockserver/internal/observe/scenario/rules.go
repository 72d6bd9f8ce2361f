package scenario

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/idemspec/idemspec/internal/strictyaml"
)

const (
	maxRules       = 100
	rememberedKeys = 100_000
)

// A Rule gives a scenario to requests that ask for none.
type Rule struct {
	// Scenario is written as in the Idemspec-Scenario header.
	Scenario string `json:"scenario" yaml:"scenario"`
	// Operation is an operation's id. Empty means every operation that takes a key.
	Operation string `json:"operation,omitempty" yaml:"operation,omitempty"`
	// Next ends the rule once it has steered so many requests. Zero means never.
	Next int `json:"next,omitempty" yaml:"next,omitempty"`
	// Share is the part of the requests that is steered, up to 1. Zero means all.
	Share float64 `json:"share,omitempty" yaml:"share,omitempty"`
	// Seed fixes which requests fall into the share.
	Seed uint64 `json:"seed,omitempty" yaml:"seed,omitempty"`
	// PerKey spares a key that rules have steered so many times, so that its retry gets through.
	PerKey int `json:"perKey,omitempty" yaml:"perKey,omitempty"`
}

// An Active rule is one that is in force.
type Active struct {
	ID int `json:"id"`
	Rule
	// Applied counts the requests that it has steered.
	Applied int `json:"applied"`

	scenario Scenario
	random   *rand.Rand
}

// Rules is an ordered list of rules, of which the first that matches wins. It is safe for concurrent use.
type Rules struct {
	initial []Active
	inForce atomic.Bool // spares requests the lock while there is no rule

	mu      sync.Mutex
	active  []Active
	lastID  int
	seed    maphash.Seed
	steered map[uint64]int
}

// NewRules starts with the given rules, which may name the given operations.
func NewRules(initial []Rule, operations []string) (*Rules, error) {
	if len(initial) > maxRules {
		return nil, errTooMany
	}
	rules := &Rules{seed: maphash.MakeSeed()}
	for i, rule := range initial {
		active, err := rule.compile(operations)
		if err != nil {
			return nil, fmt.Errorf("rule %d: %w", i+1, err)
		}
		rules.initial = append(rules.initial, active)
	}
	rules.Reset()
	return rules, nil
}

var errTooMany = fmt.Errorf("there may be at most %d rules; remove some", maxRules)

func (r Rule) compile(operations []string) (Active, error) {
	scenario, err := Parse(r.Scenario)
	switch {
	case err != nil:
	case strings.TrimSpace(r.Scenario) == "":
		err = errors.New("a rule needs a scenario, such as drop-response")
	case r.Operation != "" && !slices.Contains(operations, r.Operation):
		err = fmt.Errorf("unknown operation %q; %s", r.Operation, strictyaml.Suggest(r.Operation, operations))
	case r.Next < 0 || r.PerKey < 0:
		err = errors.New("next and perKey count requests, and cannot be negative")
	case !(r.Share >= 0 && r.Share <= 1):
		err = fmt.Errorf("share is %v; write a fraction up to 1, such as 0.25 for a quarter", r.Share)
	}
	return Active{Rule: r, scenario: scenario}, err
}

// Add puts a rule after the others. It may name one of the given operations.
func (r *Rules) Add(rule Rule, operations []string) (Active, error) {
	active, err := rule.compile(operations)
	if err != nil {
		return Active{}, err
	}
	r.mu.Lock()
	defer r.unlock()
	if len(r.active) >= maxRules {
		return Active{}, errTooMany
	}
	return r.start(active), nil
}

func (r *Rules) start(rule Active) Active {
	r.lastID++
	rule.ID, rule.random = r.lastID, rand.New(rand.NewPCG(rule.Seed, 0))
	r.active = append(r.active, rule)
	return rule
}

func (r *Rules) unlock() {
	r.inForce.Store(len(r.active) > 0)
	r.mu.Unlock()
}

// Remove ends a rule, and reports whether it was in force.
func (r *Rules) Remove(id int) bool {
	r.mu.Lock()
	defer r.unlock()
	before := len(r.active)
	r.active = slices.DeleteFunc(r.active, func(rule Active) bool { return rule.ID == id })
	return len(r.active) < before
}

// Clear ends every rule.
func (r *Rules) Clear() {
	r.mu.Lock()
	defer r.unlock()
	r.active = nil
}

// Reset goes back to the initial rules, unused.
func (r *Rules) Reset() {
	r.mu.Lock()
	defer r.unlock()
	r.active, r.steered = nil, map[uint64]int{}
	for _, rule := range r.initial {
		r.start(rule)
	}
}

// List returns the rules in force, in order.
func (r *Rules) List() []Active {
	r.mu.Lock()
	defer r.unlock()
	return append([]Active{}, r.active...)
}

// A Request is what rules look at.
type Request struct {
	Header    http.Header
	Operation string
	// Keyed says that the operation takes a key.
	Keyed bool
	Key   string
}

// Pick returns a request's scenario: that of its header, or else of the first rule that matches.
func (r *Rules) Pick(request Request) (Scenario, error) {
	if text := strings.Join(request.Header[Header], ","); text != "" {
		scenario, err := Parse(text)
		if err != nil {
			err = fmt.Errorf("%s: %w", Header, err)
		}
		return scenario, err
	}
	if !r.inForce.Load() {
		return Scenario{}, nil
	}
	r.mu.Lock()
	defer r.unlock()
	key := maphash.String(r.seed, request.Key)
	i := slices.IndexFunc(r.active, func(rule Active) bool { return rule.matches(request, r.steered[key]) })
	if i < 0 {
		return Scenario{}, nil
	}
	if len(r.steered) >= rememberedKeys {
		clear(r.steered)
	}
	r.steered[key]++
	r.active[i].Applied++
	rule := r.active[i]
	if rule.Applied == rule.Next {
		r.active = slices.Delete(r.active, i, i+1)
	}
	return rule.scenario, nil
}

func (a Active) matches(request Request, timesSteered int) bool {
	return (a.Operation == request.Operation || a.Operation == "" && request.Keyed) &&
		(a.PerKey == 0 || timesSteered < a.PerKey) &&
		(a.Share == 0 || a.random.Float64() < a.Share)
}
