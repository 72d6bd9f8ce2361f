package suite

import (
	"slices"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/payload"
)

// A check tests the requirement of the same id.
type check struct {
	id string
	footprint
	// uses lists the experiments that it judges, and glances those that it can do without.
	uses, glances []*experiment
	// quick checks find the main faults.
	quick bool
	// alone, if it holds, keeps everything else from running beside the check.
	alone func(*target) bool
	run   func(*trial)
}

// A footprint is what a check or an experiment needs, and what it does to a correct target.
type footprint struct {
	needs   []need
	cost    func(*target) int
	changes func(*target) []payload.Change
	// action tells of anything else that the user should know of beforehand.
	action func(*target) string
	// timed is set if it must know how long the work takes.
	timed bool
}

// A need returns why a check cannot run on a target, or "".
type need func(*target) string

func (f footprint) unmet(t *target) string {
	for _, need := range f.needs {
		if reason := need(t); reason != "" {
			return reason
		}
	}
	return ""
}

func (c *check) unmet(t *target) string {
	reason := c.footprint.unmet(t)
	for _, e := range c.uses {
		if reason == "" {
			reason = e.unmet(t)
		}
	}
	return reason
}

func executions(n int) func(*target) int { return func(*target) int { return n } }

func always(*target) bool { return true }

// given needs an input from the user, and names its flag.
func given(flag string, has func(*target) bool) need {
	return unless("needs "+flag, has)
}

// promised needs a fact in the contract.
func promised(has func(*spec.Contract) bool) need {
	return unless("not in this contract", func(t *target) bool { return has(&t.contract) })
}

func unless(reason string, holds func(*target) bool) need {
	return func(t *target) string {
		if holds(t) {
			return ""
		}
		return reason
	}
}

var needsCounter = given("--counter", func(t *target) bool { return t.counter != nil })

func (c *check) requirement() *spec.Requirement { return requirementOf(c.id) }

func requirementOf(id string) *spec.Requirement {
	requirement, err := spec.FindRequirement(id)
	if err != nil {
		panic(err)
	}
	return requirement
}

// experimentsOf lists, once each, the experiments of those checks that can run on a target.
func experimentsOf(t *target, checks ...*check) (all []*experiment) {
	var add func([]*experiment)
	add = func(experiments []*experiment) {
		for _, e := range experiments {
			if e.unmet(t) == "" && !slices.Contains(all, e) {
				add(e.after)
				all = append(all, e)
			}
		}
	}
	for _, c := range checks {
		if c.unmet(t) == "" {
			add(slices.Concat(c.uses, c.glances))
		}
	}
	return all
}

// catalogue returns every check, in the order of the requirements.
func catalogue() []*check {
	all := slices.Concat(keyChecks, normalizationChecks, replayChecks, conflictChecks, expiryChecks,
		concurrencyChecks, scopeChecks, failureChecks, recoveryChecks)
	order := spec.Requirements()
	slices.SortFunc(all, func(a, b *check) int {
		return slices.Index(order, a.requirement()) - slices.Index(order, b.requirement())
	})
	return all
}
