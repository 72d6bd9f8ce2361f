package report

import (
	"slices"

	"github.com/idemspec/idemspec/spec"
)

// A Plan is what a run would do. It holds no secret.
type Plan struct {
	Seed int64
	// The run stops at MaxExecutions that it sees, and at MaxRequests. The second is the worst case: that of a
	// target which executes every request and hides it.
	MaxExecutions, MaxRequests int
	Targets                    []TargetPlan
}

// OnLoopback reports whether every host that would be called is this machine.
func (p *Plan) OnLoopback() bool {
	return !slices.ContainsFunc(p.Targets, func(target TargetPlan) bool { return !target.Loopback })
}

// A TargetPlan is what a run would do to one target.
type TargetPlan struct {
	Name, Method, URL, Profile string
	// Loopback is set if every host that would be called is this machine.
	Loopback bool
	// Executions is how many a correct target is expected to see, at most.
	Executions int
	// Checks are the ids of the checks that would run.
	Checks []string
	// Changes lists each value that would be sent in place of the sample's.
	Changes []Change
	// Probes lists the requests that no ordinary client sends, such as a very long key.
	Probes []string
	// Actions lists what else would be done: a restart, a clean-up, requests as another tenant.
	Actions []string
}

// A Change is one value that differs from the sample's.
type Change struct {
	Field, From, To string
	// UsedKeyOnly is set if it is sent only under a key that has executed, so that a correct target refuses it.
	UsedKeyOnly bool
}

// An Observation is what suite.Probe saw of a target.
type Observation struct {
	// Contract holds the safe behaviours that were seen, and is silent on all else.
	Contract spec.Contract
	// Unsafe lists the behaviours that were seen, and that no contract should expect.
	Unsafe     []string
	Executions int
}
