package suite

import (
	"github.com/idemspec/idemspec/suite/report"
	"github.com/idemspec/idemspec/suite/settings"
)

// What a run is told. Package [settings] describes the fields.
type (
	// Config describes a run.
	Config = settings.Config
	// Target is one operation of an API, with a request that it accepts.
	Target = settings.Target
	// CounterFunc reads a number that executions move.
	CounterFunc = settings.CounterFunc
	// Step is a request that is made around those of the operation.
	Step = settings.Step
	// Unchecked is an operation that cannot be called.
	Unchecked = settings.Unchecked
	// Gate adjusts which results decide the verdict.
	Gate = settings.Gate
	// Known is an accepted failure or warning.
	Known = report.Known
)

// What a run tells. Package [report] describes the fields.
type (
	// Report is all that a run found.
	Report = report.Report
	// TargetReport says what a run learnt of one target as a whole.
	TargetReport = report.TargetReport
	// Result is the outcome of one check on one target.
	Result = report.Result
	// Finding is one way in which a requirement was seen broken.
	Finding = report.Finding
	// Exchange is one request and what came of it.
	Exchange = report.Exchange
	// Call is a request that the target made to a downstream.
	Call = report.Call
	// An Event is one message between the client, the service and a downstream.
	Event = report.Event
	// Status is the outcome of one check.
	Status = report.Status
	// Verdict is the outcome of a run.
	Verdict = report.Verdict
	// Plan is what a run would do.
	Plan = report.Plan
	// TargetPlan is what a run would do to one target.
	TargetPlan = report.TargetPlan
	// Change is one value that differs from the sample's.
	Change = report.Change
	// Observation is what [Probe] saw of a target.
	Observation = report.Observation
)

// The outcomes of a check.
const (
	Pass         = report.Pass
	Fail         = report.Fail
	Warn         = report.Warn
	Skip         = report.Skip
	Inconclusive = report.Inconclusive
)

// The outcomes of a run.
const (
	Passed      = report.Passed
	Failed      = report.Failed
	Undecided   = report.Undecided
	Interrupted = report.Interrupted
)

// SchemaVersion is the version of the JSON form of a [Report].
const SchemaVersion = report.SchemaVersion

// The parties of an [Event], beside the hosts of downstreams.
const (
	ClientParty  = report.ClientParty
	ServiceParty = report.ServiceParty
)
