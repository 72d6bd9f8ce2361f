// Package report holds what the suite tells a user. Package suite has an alias for each of its types.
package report

import (
	"net/http"
	"time"

	"github.com/idemspec/idemspec/spec"
)

// SchemaVersion is the version of the JSON form of a [Report].
const SchemaVersion = 1

// A Status is the outcome of one check.
type Status string

// The outcomes of a check.
const (
	Pass         Status = "pass"         // seen to hold
	Fail         Status = "fail"         // a required requirement was seen broken
	Warn         Status = "warn"         // an advisory requirement was seen broken
	Skip         Status = "skip"         // not tested, not in the contract, or not applicable
	Inconclusive Status = "inconclusive" // it ran and could not decide
)

// A Verdict is the outcome of a run.
type Verdict string

// The outcomes of a run.
const (
	Passed      Verdict = "pass"
	Failed      Verdict = "fail"
	Undecided   Verdict = "undecided"
	Interrupted Verdict = "interrupted"
)

// ExitCode returns the exit code of the command line for this verdict.
func (v Verdict) ExitCode() int {
	switch v {
	case Passed:
		return 0
	case Failed:
		return 1
	case Interrupted:
		return 130
	default:
		return 3
	}
}

// A Report is all that a run found. It holds no secret, and no control character but tab and newline.
type Report struct {
	SchemaVersion int     `json:"schema_version"`
	Verdict       Verdict `json:"verdict"`
	// Reasons say why the verdict is not a pass.
	Reasons []string `json:"reasons,omitempty"`
	// Quick is set if the run looked for the main faults only.
	Quick      bool      `json:"quick,omitempty"`
	Seed       int64     `json:"seed"`
	StartedAt  time.Time `json:"started_at"`
	DurationMS float64   `json:"duration_ms"`
	// Executions counts every request that is not known to have been a replay or a refusal.
	Executions int            `json:"executions"`
	Requests   int            `json:"requests"`
	Targets    []TargetReport `json:"targets"`
	Results    []Result       `json:"results"`
	// NowPassing and Unmatched are the known failures that passed, and that name no check or no target.
	NowPassing []Known `json:"now_passing,omitempty"`
	Unmatched  []Known `json:"unmatched,omitempty"`
}

// A TargetReport says what a run learned of one target as a whole.
type TargetReport struct {
	Name    string `json:"name"`
	Method  string `json:"method"`
	URL     string `json:"url"`
	Profile string `json:"profile"`
	// Witness says how executions were told apart.
	Witness string `json:"witness,omitempty"`
	// Notes qualify the verdict: that hidden effects were not checked, or why the run stopped early.
	Notes []string `json:"notes,omitempty"`
	// Untested lists the areas in which no check came to a decision.
	Untested []string `json:"untested_areas,omitempty"`
	// UntestedMain lists the main check of each other area, if it came to none. Such an area was tested only in part.
	UntestedMain []string `json:"untested_main_checks,omitempty"`
	// UntestedFields lists the fields of the sample in which no change was seen refused or accepted.
	UntestedFields []string `json:"untested_fields,omitempty"`
	Executions     int      `json:"executions"`
	// CleanedUp counts the things that were removed, and Remaining lists those that were not.
	CleanedUp int      `json:"cleaned_up,omitempty"`
	Remaining []string `json:"remaining,omitempty"`
}

// A Result is the outcome of one check on one target.
type Result struct {
	ID        string     `json:"id"`
	Area      string     `json:"area"`
	Status    Status     `json:"status"`
	Operation string     `json:"operation"`
	Level     spec.Level `json:"level"`
	// Requirement is the sentence that was checked.
	Requirement string `json:"requirement"`
	// Message says why the check was skipped or undecided, or how far it looked.
	Message  string    `json:"message,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Needs lists all the flags that would together let a skipped check run. Each may be a choice, as in
	// "--state or --clock". "--profile" stands for a fact that the contract does not state, and "a later run" for one
	// with the same state file.
	Needs []string `json:"needs,omitempty"`
	// Inapplicable is set on a skipped check if the target has nothing for it to test.
	Inapplicable bool `json:"inapplicable,omitempty"`
	// Usually names the usual cause and its cure, and Again is a command that repeats the check.
	Usually string `json:"usually,omitempty"`
	Again   string `json:"again,omitempty"`
	// CausedBy is the id of the failure, on the same target, that this result follows from.
	CausedBy string `json:"caused_by,omitempty"`
	// Known is the reason for which the gate accepts this failure.
	Known string `json:"known,omitempty"`
	// Gates is set if this result keeps the run from passing.
	Gates      bool    `json:"gates,omitempty"`
	DurationMS float64 `json:"duration_ms"`
	// Exchanges are the evidence of a result that is no pass, and the races of any result.
	Exchanges []Exchange `json:"exchanges,omitempty"`
	// Calls are those that the target made to its downstreams during these exchanges.
	Calls []Call `json:"calls,omitempty"`
}

// Broken reports whether the requirement was seen broken.
func (r Result) Broken() bool { return r.Status == Fail || r.Status == Warn }

// Decided reports whether the requirement was seen to hold, or seen broken.
func (r Result) Decided() bool { return r.Status == Pass || r.Broken() }

// Known is an accepted failure or warning.
type Known struct {
	ID string `json:"id"`
	// Operation is a target's name. If empty, the entry holds for every target.
	Operation string `json:"operation,omitempty"`
	// Subjects are the cases that are known to fail, such as fields. If empty, all are.
	Subjects []string `json:"subjects,omitempty"`
	Reason   string   `json:"reason"`
}

// A Finding is one way in which a requirement was seen broken.
type Finding struct {
	// Subject names the case, such as a field, if the check has several.
	Subject  string `json:"subject,omitempty"`
	Expected string `json:"expected"`
	Got      string `json:"got"`
}

// An Exchange is one request and what came of it. Of a long body it has the start, and the parts that bear on
// the result.
type Exchange struct {
	// Number counts the run's requests from 1.
	Number int `json:"number"`
	// Race is shared by requests that were meant to overlap, and is 0 for the others.
	Race int    `json:"race,omitempty"`
	Key  string `json:"key"`
	// SentMS and DoneMS are counted from the start of the run.
	SentMS        float64     `json:"sent_ms"`
	DoneMS        float64     `json:"done_ms"`
	Method        string      `json:"method"`
	URL           string      `json:"url"`
	RequestHeader http.Header `json:"request_header,omitempty"`
	RequestBody   string      `json:"request_body,omitempty"`
	// Status is 0 if no answer came.
	Status         int         `json:"status"`
	ResponseHeader http.Header `json:"response_header,omitempty"`
	ResponseBody   string      `json:"response_body,omitempty"`
	// Identity names the execution that the answer came from.
	Identity string `json:"identity,omitempty"`
	// Cut says how the suite broke the connection, and Error how it broke by itself.
	Cut   string `json:"cut,omitempty"`
	Error string `json:"error,omitempty"`
}

// A Call is a request that the target made to a downstream.
type Call struct {
	// Downstream is the host of the mock or the proxy, and Number the call's in its journal.
	Downstream string `json:"downstream"`
	Number     int    `json:"number"`
	// SentMS and DoneMS are counted from the start of the run.
	SentMS float64 `json:"sent_ms"`
	DoneMS float64 `json:"done_ms"`
	Method string  `json:"method"`
	Path   string  `json:"path"`
	// Key is its idempotency key, and Event its id as a webhook.
	Key   string `json:"key,omitempty"`
	Event string `json:"event,omitempty"`
	// Status is the downstream's own answer, which the target did not get if the call was broken.
	Status int `json:"status,omitempty"`
	// Effect is set if it had an effect of its own, and so was no repeat.
	Effect bool `json:"effect,omitempty"`
	// Broken is the scenario that broke it: drop-response, drop-request, 504 or timeout.
	Broken string `json:"broken,omitempty"`
}
