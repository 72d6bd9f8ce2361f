package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/effects"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/report"
)

// Plan says what the run would do. It sends nothing.
func (r *Run) Plan() *report.Plan {
	plan := &report.Plan{Seed: r.config.Seed, MaxExecutions: r.budget.MaxExecutions, MaxRequests: r.budget.MaxRequests}
	for _, o := range r.operations {
		plan.Targets = append(plan.Targets, o.plan())
	}
	return plan
}

func (o *operation) plan() report.TargetPlan {
	t := o.target
	shown := report.TargetPlan{
		Name: t.Name, Method: t.Sample.Method, URL: t.Line(t.Sample.URL().String()), Profile: t.Profile(),
		Executions: o.plannedExecutions(), Loopback: t.OnLoopback(),
	}
	for _, check := range o.selection.selected {
		if check.Plan.Unmet(t) == nil {
			shown.Checks = append(shown.Checks, check.ID)
		}
	}
	for _, action := range t.SetupActions(o.plannedParents()) {
		shown.Actions = append(shown.Actions, t.Line(action))
	}
	for _, plan := range o.plans() {
		if plan.Action != nil {
			shown.Actions = append(shown.Actions, t.Line(plan.Action(t)))
		}
		if plan.Risk != "" {
			shown.Probes = append(shown.Probes, plan.Risk)
		}
		for _, probe := range plan.Sends {
			if words, isListed := probeWords[probe]; isListed {
				shown.Probes = append(shown.Probes, words)
			}
		}
		if plan.Changes != nil {
			shown.Changes = append(shown.Changes, o.showChanges(plan.Changes(t))...)
		}
	}
	for _, rule := range append([]*target.CleanupRule{t.Cleanup}, t.ParentCleanups...) {
		if rule != nil {
			shown.Actions = append(shown.Actions, t.Line("remove each thing created, with "+rule.Method+" "+rule.Template))
		}
	}
	shown.Actions, shown.Probes = history.Unique(shown.Actions), history.Unique(shown.Probes)
	shown.Changes = history.Unique(shown.Changes)
	slices.SortStableFunc(shown.Changes, func(a, b report.Change) int { return strings.Compare(a.Field, b.Field) })
	return shown
}

// probeWords names the probes that the lists of changes and risks do not show.
var probeWords = map[spec.Probe]string{
	spec.SimultaneousDuplicates: fmt.Sprintf("up to %d duplicates at once", client.MaxWidth),
	spec.BrokenConnections:      "connections that break half-way",
	spec.WrongCredentials:       "requests with no credentials, or wrong ones",
}

func (o *operation) showChanges(changes []payload.Change) (shown []report.Change) {
	for _, change := range history.Where(changes, func(c payload.Change) bool { return c.From != c.To }) {
		from, to := o.target.Shown(change)
		shown = append(shown, report.Change{
			Field: o.target.Line(change.Subject), From: from, To: to, UsedKeyOnly: change.Request.UsedKeyOnly(),
		})
	}
	return shown
}

// plannedExecutions is how many executions a correct target sees at most, if nothing disturbs the run.
func (o *operation) plannedExecutions() int {
	return o.plannedKeys() + o.plannedParents()*history.HowMany(o.target.Setup, target.Step.Executes)
}

func (o *operation) plannedParents() int {
	parents := o.plannedKeys()
	for _, plan := range o.plans() {
		parents += plan.SpareParents
	}
	return parents
}

// plannedKeys is how many executions of the operation itself are among those.
func (o *operation) plannedKeys() int {
	plans := o.plans()
	if len(plans) == 0 {
		return 0
	}
	total, floor := 2, 0 // the calibration's keys
	if o.target.HasSetup() {
		total += 2 // and those on the first one's parent
	}
	if o.target.Slow != nil && slices.ContainsFunc(plans, func(plan *trial.Plan) bool { return plan.Timed }) {
		total++
	}
	for _, plan := range plans {
		if floor = max(floor, plan.FillsRunTo); plan.Executions != nil {
			total += plan.Executions(o.target)
		}
	}
	return max(total, floor)
}

// defaultCaps leave room beyond the plan: for requests that count as executions until their answers come, for
// second tries, for confirming a counter's excess, and for polling slow work.
func (r *Run) defaultCaps() (executions, requests int) {
	const requestsForEach, moreRequests = 40, 500
	for _, o := range r.operations {
		planned := o.plannedExecutions()
		executions, requests = executions+2*planned+client.MaxWidth, requests+requestsForEach*planned+moreRequests
		if o.target.HasCounter() {
			executions += (effects.Repeats + 1) * 2 * client.UsualWidth
		}
	}
	return executions, requests
}
