package suite

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

// NewPlan says what [Run] would do with a configuration and the plan's seed. It sends nothing.
func NewPlan(config Config) (*Plan, error) {
	r, err := newRun(config)
	if err != nil {
		return nil, err
	}
	defer r.close()
	plan := &Plan{Seed: r.config.Seed, MaxExecutions: r.budget.limit}
	for _, s := range r.sessions {
		plan.Targets = append(plan.Targets, s.plan())
	}
	return plan, nil
}

func (s *session) plan() TargetPlan {
	plan := TargetPlan{
		Name: s.name, Method: s.sample.Method, URL: s.line(s.sample.URL().String()), Profile: cmp.Or(s.contract.Profile, spec.DefaultProfile),
		Executions: s.plannedExecutions(),
		Loopback:   !slices.ContainsFunc(s.addresses(), func(address *url.URL) bool { return !isLoopback(address.Hostname()) }),
	}
	for _, c := range s.checks {
		if c.unmet(s.target) == "" {
			plan.Checks = append(plan.Checks, c.id)
		}
	}
	for _, f := range s.footprints() {
		if f.action != nil && f.action(s.target) != "" {
			plan.Actions = append(plan.Actions, s.line(f.action(s.target)))
		}
		if f.changes == nil {
			continue
		}
		for _, change := range f.changes(s.target) {
			shown := s.shownChange(change)
			if change.From != change.To && !slices.Contains(plan.Changes, shown) {
				plan.Changes = append(plan.Changes, shown)
			}
		}
	}
	slices.SortStableFunc(plan.Changes, func(a, b Change) int { return strings.Compare(a.Field, b.Field) })
	if s.cleanup != nil {
		plan.Actions = append(plan.Actions, s.line("remove each thing created, with "+s.cleanup.method+" "+s.cleanup.template))
	}
	plan.Actions = unique(plan.Actions)
	return plan
}

// shownChange also hides the new value of a secret, which is close to the old one.
func (s *session) shownChange(change payload.Change) Change {
	shown := Change{Field: s.line(change.Subject), From: s.shownValue(change.From), To: s.shownValue(change.To)}
	if redact.SecretField(change.Subject) || strings.Contains(shown.From, redact.Mask) {
		shown.From, shown.To = redact.Mask, redact.Mask
	}
	return shown
}

func (s *session) shownValue(value string) string {
	const length = 60
	return s.line(s.redactor.Body([]byte(payload.Shown(value)), int64(len(value)), length))
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.Unmap().IsLoopback() || strings.EqualFold(host, "localhost")
}

// footprints lists those of the checks that can run, and of their experiments.
func (t *target) footprints() (all []footprint) {
	for _, c := range t.checks {
		if c.unmet(t) == "" {
			all = append(all, c.footprint)
		}
	}
	for _, e := range experimentsOf(t, t.checks...) {
		all = append(all, e.footprint)
	}
	return all
}

func (t *target) needsTiming() bool {
	return slices.ContainsFunc(t.footprints(), func(f footprint) bool { return f.timed })
}

// uncountedKeys is how many executions of a run may be no step toward eviction: those before the key that
// is tried, those without a key, and another tenant's.
const uncountedKeys = 8

// plannedExecutions is how many executions a correct target sees at most, if nothing disturbs the run.
func (t *target) plannedExecutions() int {
	footprints := t.footprints()
	if len(footprints) == 0 {
		return 0
	}
	total := 2 // the baseline's keys
	if t.slow != nil && t.needsTiming() {
		total++
	}
	for _, f := range footprints {
		if f.cost != nil {
			total += f.cost(t)
		}
	}
	if t.selects("expiry.not-evicted") {
		total = max(total, evictionKeys+4) + uncountedKeys
	}
	return total
}

// defaultCap leaves room beyond the plan: for requests that count as executions until their answers come,
// for second goes, and for isolating a counter's excess.
func (r *run) defaultCap() (limit int) {
	for _, s := range r.sessions {
		limit += 2*s.plannedExecutions() + burstRounds*raceWidth + 3*raceWidth
		if s.counter != nil {
			limit += excessesToBelieve * repeatedRounds * raceWidth
		}
	}
	return limit
}
