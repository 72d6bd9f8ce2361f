// Package trial is the API in which checks are written. A trial is one attempt to run a check or an experiment.
package trial

import (
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/target"
)

// A Check tests the requirement of the same id, and holds all that the suite knows of how it does so.
type Check struct {
	ID   string
	Plan Plan
	// Main is set on the check that its area is about. The others prove little of the area without it.
	Main bool
	// Quick checks find the main faults.
	Quick bool
	// Essential checks must decide, unless the user leaves them out: without them a pass would mean nothing.
	Essential bool
	// Turn says when it runs. TurnIf, if set, limits that to some targets; on the others it runs beside the rest.
	Turn   Turn
	TurnIf func(*target.Target) bool
	// Explains lists the failures of other checks that follow from a failure of this one.
	Explains []Explanation

	// SecondExecutionFails makes a second execution a failure, even where the check's own level is advisory.
	SecondExecutionFails bool
	// TestsExpiry says that its keys are meant to reach the end of their retention.
	TestsExpiry bool
	// CasesAreOneFault says that its cases are only examples, so a baseline that accepts one accepts all.
	CasesAreOneFault bool
	// TestsEachField says that it sets out to change every field, so the report names those that stay untested.
	TestsEachField bool
	// OneKeyIsEnough lets it judge the first key and its retry, also where no second key works.
	OneKeyIsEnough bool
	// ShowsRace puts a race into the report even if the check passes.
	ShowsRace bool

	Run func(*T)
}

// Requirement returns what the check tests.
func (c *Check) Requirement() *spec.Requirement {
	requirement, err := spec.FindRequirement(c.ID)
	if err != nil {
		panic(err)
	}
	return requirement
}

// TurnOn returns the check's turn on a target.
func (c *Check) TurnOn(t *target.Target) Turn {
	if c.TurnIf != nil && !c.TurnIf(t) {
		return Together
	}
	return c.Turn
}

// A Turn is a check's place in a run. Checks with any turn but Together run one at a time, in this order.
type Turn int

// The turns.
const (
	Together Turn = iota
	// BeforeKeysAge is for a check that needs the run's first keys to be alive.
	BeforeKeysAge
	Alone
	// AfterAll is for a check that spoils the target for others, as by moving its clock.
	AfterAll
	// Last is for a check after which the sample may no longer work.
	Last
)

// An Explanation says which failures follow from a check's own.
type Explanation struct {
	// Of names the other checks, by id, area or glob. Showing holds the only symptoms that they may have.
	Of      []string
	Showing history.Symptom
	// If, when it is set, is a symptom that the check's own failure must have.
	If history.Symptom
	// Rank orders explanations that could apply to one failure, the highest first.
	Rank int
}

// A Plan says what a check or an experiment needs, and what it does to a correct target.
type Plan struct {
	Needs []Need
	// Uses lists the experiments that it judges, and MayUse those that it can do without.
	Uses, MayUse []Shared
	// Executions is how many it causes at most, beside those of its experiments.
	Executions func(*target.Target) int
	// SpareParents is how many parents it needs beyond one for each execution.
	SpareParents int
	// FillsRunTo is the number of executions up to which it adds its own, if the run has fewer.
	FillsRunTo int
	// Changes lists the values that it sends in place of the sample's.
	Changes func(*target.Target) []payload.Change
	// Sends lists its kinds of probe, which a contract may forbid. Risk words the one that could harm a weak target.
	Sends []spec.Probe
	Risk  string
	// Action tells of anything else that the user should know of beforehand.
	Action func(*target.Target) string
	// Timed is set if it must know how long the work takes.
	Timed bool
}

// A Need returns why a check cannot run on a target, or nil.
type Need func(*target.Target) *Skipped

// Skipped is the error of a check that does not apply, or that lacks something.
type Skipped struct {
	Reason string
	// Flags would together let it run. Each may be a choice: "--state or --clock".
	Flags []string
	// Inapplicable is set if the target has nothing for it to test, and Forbidden if the contract does not let it run.
	Inapplicable, Forbidden bool
}

func (s *Skipped) Error() string { return s.Reason }

// Blocked is the error of a check that the failure of another makes pointless.
type Blocked struct{ By string }

func (b Blocked) Error() string { return "not checked, because " + b.By + " does not hold" }

// Unclear is the error of a check that got its answers, and could conclude nothing from them.
type Unclear string

func (u Unclear) Error() string { return string(u) }

// Unmet returns why the plan cannot be carried out, with all that it lacks, or nil.
func (p *Plan) Unmet(t *target.Target) *Skipped {
	lacks := p.lacks(t)
	if len(lacks) == 0 {
		return nil
	}
	var reasons, flags []string
	for _, lack := range lacks {
		if len(lack.Flags) == 0 {
			return lack
		}
		// A choice is made already if one of its flags is needed anyway.
		choices := strings.Split(lack.Flags[0], " or ")
		isAmongThem := func(other *Skipped) bool { return len(other.Flags) > 0 && slices.Contains(choices, other.Flags[0]) }
		if len(choices) == 1 || !slices.ContainsFunc(lacks, isAmongThem) {
			reasons, flags = append(reasons, lack.Reason), append(flags, lack.Flags...)
		}
	}
	return &Skipped{Reason: strings.Join(history.Unique(reasons), "; "), Flags: history.Unique(flags)}
}

// lacks lists the unmet needs of the plan and of its experiments.
func (p *Plan) lacks(t *target.Target) []*Skipped {
	return target.Remember(t, p, func() (lacks []*Skipped) {
		for _, probe := range history.Where(p.Sends, t.Contract.Forbids) {
			lacks = append(lacks, &Skipped{Reason: client.Forbidden{Probe: probe}.Error(), Forbidden: true})
		}
		for _, need := range p.Needs {
			if lack := need(t); lack != nil {
				lacks = append(lacks, lack)
			}
		}
		for _, experiment := range p.Uses {
			lacks = append(lacks, experiment.plan().lacks(t)...)
		}
		return lacks
	})
}

// Experiments lists, once each, the experiments that some plans can run on a target, each after those it uses.
func Experiments(t *target.Target, plans ...*Plan) (all []Shared) {
	var add func(*Plan)
	add = func(p *Plan) {
		for _, experiment := range slices.Concat(p.Uses, p.MayUse) {
			if experiment.plan().Unmet(t) == nil && !slices.Contains(all, experiment) {
				add(experiment.plan())
				all = append(all, experiment)
			}
		}
	}
	for _, p := range plans {
		if p.Unmet(t) == nil {
			add(p)
		}
	}
	return all
}

// Plans lists the plans of the checks that can run on a target, and of their experiments.
func Plans(t *target.Target, checks ...*Check) (plans []*Plan) {
	for _, check := range checks {
		if check.Plan.Unmet(t) == nil {
			plans = append(plans, &check.Plan)
		}
	}
	for _, experiment := range Experiments(t, plans...) {
		plans = append(plans, experiment.plan())
	}
	return plans
}
