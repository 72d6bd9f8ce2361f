package scenario

import (
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const maxRules = 100

var errTooMany = fmt.Errorf("there may be at most %d rules; remove some", maxRules)

// Rules is an ordered list of rules, of which the first that matches wins, together with those that combine with
// it. It is safe for concurrent use.
type Rules struct {
	initial Initial
	// maxKeys is how many keys it remembers.
	maxKeys int
	inForce atomic.Bool // spares requests the lock while there is no rule

	mu     sync.Mutex
	active []*Active
	// troubles are the initial ones, or nil from Clear to the next reset.
	troubles *Troubles
	lastID   int
	seed     maphash.Seed
	// steered counts how often each key has been steered.
	steered map[uint64]int
	// losses counts, for each kind of request, the answers that troubles have lost since a key came back.
	losses map[uint64]int
	// nextReset is closed by the next reset.
	nextReset chan struct{}
}

// Initial is what a list starts with, and goes back to at each reset.
type Initial struct {
	rules []Active
	// Troubles, unless nil, are for the requests that no rule takes.
	Troubles *Troubles
}

// Compile checks initial rules, which may name the given operations and routes.
func Compile(rules []Rule, operations []string, routes ...string) (initial Initial, err error) {
	if len(rules) > maxRules {
		return Initial{}, errTooMany
	}
	for i, rule := range rules {
		active, err := rule.compile(operations, routes)
		if err != nil {
			return Initial{}, fmt.Errorf("rule %d: %w", i+1, err)
		}
		initial.rules = append(initial.rules, active)
	}
	return initial, nil
}

// NewRules returns a list that remembers so many keys.
func NewRules(initial Initial, maxKeys int) *Rules {
	rules := &Rules{initial: initial, maxKeys: maxKeys, seed: maphash.MakeSeed(), nextReset: make(chan struct{})}
	rules.Reset()
	return rules
}

// Add puts a rule after the others. It may name one of the given operations or routes.
func (r *Rules) Add(rule Rule, operations []string, routes ...string) (Active, error) {
	active, err := rule.compile(operations, routes)
	if err != nil {
		return Active{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.active) >= maxRules {
		return Active{}, errTooMany
	}
	return r.start(active), nil
}

func (r *Rules) start(rule Active) Active {
	r.lastID++
	rule.ID, rule.random, rule.ended = r.lastID, rand.New(rand.NewPCG(rule.Seed, 0)), make(chan struct{})
	if rule.ExpiresIn > 0 {
		rule.Expires = time.Now().Add(rule.ExpiresIn).UTC()
		rule.expiry = time.AfterFunc(rule.ExpiresIn, func() { r.Remove(rule.ID) })
	}
	r.active = append(r.active, &rule)
	r.inForce.Store(true)
	return rule
}

// end ends the chosen rules, which releases the answers that they hold. It reports whether there were any.
func (r *Rules) end(chosen func(*Active) bool) bool {
	before := len(r.active)
	r.active = slices.DeleteFunc(r.active, func(rule *Active) bool {
		if !chosen(rule) {
			return false
		}
		if close(rule.ended); rule.expiry != nil {
			rule.expiry.Stop()
		}
		return true
	})
	r.inForce.Store(len(r.active) > 0 || r.troubles != nil)
	return len(r.active) < before
}

func all(*Active) bool { return true }

// isOver keeps a used-up rule for as long as it holds answers, so that it can still be removed to release them.
func isOver(rule *Active) bool { return rule.isUsedUp() && rule.Holding == 0 }

// Remove ends a rule, and reports whether it was in force.
func (r *Rules) Remove(id int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.end(func(rule *Active) bool { return rule.ID == id })
}

// Clear ends every rule, and the troubles.
func (r *Rules) Clear() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.troubles = nil
	r.end(all)
}

// Reset releases every held answer, and goes back to the initial rules, unused.
func (r *Rules) Reset() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.troubles, r.losses = r.initial.Troubles, map[uint64]int{}
	r.end(all)
	close(r.nextReset)
	r.steered, r.nextReset = map[uint64]int{}, make(chan struct{})
	for _, rule := range r.initial.rules {
		r.start(rule)
	}
}

// List returns the rules in force, in order.
func (r *Rules) List() []Active {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := make([]Active, len(r.active))
	for i, rule := range r.active {
		list[i] = *rule
		if ahead := slices.IndexFunc(r.active[:i], rule.isBehind); ahead >= 0 {
			list[i].Behind = r.active[ahead].ID
		}
	}
	return list
}

// A Choice is the scenario of one request, and where it came from.
type Choice struct {
	Scenario
	// Rule is the id of the first rule that gave it, or zero if the header did.
	Rule int
	// Named says that one of the rules names the request's route.
	Named bool
	// Released is closed when an answer is no longer to be held.
	Released <-chan struct{}
	// holder is the id of the rule that holds the answer.
	holder int
}

// Pick returns a request's scenario: that of its header, or else that of the rules that take it.
// Call [Rules.Done] when the request is over.
func (r *Rules) Pick(request Request) (Choice, error) {
	header := strings.Join(request.Header[Header], ",")
	if header == "" && !r.inForce.Load() {
		return Choice{}, nil
	}
	asked, err := Parse(header)
	if err != nil {
		return Choice{}, fmt.Errorf("%s: %w", Header, err)
	}
	key := maphash.String(r.seed, request.Key)
	if request.Key == "" {
		key = maphash.String(r.seed, request.Method+request.Target) ^ maphash.Bytes(r.seed, request.Body)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if header != "" {
		if asked == (Scenario{}) || asked.Once && r.count(key) > 1 {
			return Choice{}, nil
		}
		return Choice{Scenario: asked, Released: r.nextReset}, nil
	}
	if choice := r.apply(request, key); choice.Rule != 0 {
		return choice, nil
	}
	trouble := r.trouble(request, r.steered[key])
	if trouble == (Scenario{}) {
		return Choice{}, nil
	}
	r.count(key)
	return Choice{Scenario: trouble, Released: r.nextReset}, nil
}

// apply joins the scenarios of the rules that take a request. A rule that cannot act is not used up.
func (r *Rules) apply(request Request, key uint64) (choice Choice) {
	var taken []*Active
	for _, rule := range r.active {
		counter := key
		if rule.Combine {
			counter = maphash.Comparable(r.seed, [...]uint64{key, uint64(rule.ID)})
		}
		if slices.ContainsFunc(taken, rule.excludes) || !rule.steers(request, r.steered[counter]) {
			continue
		}
		taken = append(taken, rule)
		r.count(counter)
		choice.Scenario, choice.Rule = choice.join(rule.scenario), taken[0].ID
		choice.Named = choice.Named || rule.pattern != ""
		if rule.Applied++; rule.scenario.Hold > 0 {
			rule.Holding++
			choice.holder, choice.Released = rule.ID, rule.ended
		}
	}
	r.end(isOver)
	return choice
}

// count notes that a key is steered, and returns how often it has been.
func (r *Rules) count(key uint64) int {
	if len(r.steered) >= r.maxKeys {
		clear(r.steered)
	}
	r.steered[key]++
	return r.steered[key]
}

// Done notes that the answer of a request is no longer held.
func (r *Rules) Done(choice Choice) {
	if choice.Hold == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.active, func(rule *Active) bool { return rule.ID == choice.holder }); i >= 0 {
		r.active[i].Holding--
		r.end(isOver)
	}
}
