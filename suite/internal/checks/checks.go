// Package checks holds every check, in files named after their areas. A check is a value with all that is known of
// it: to add one, write it and put it into the list at the top of its file.
package checks

import (
	"cmp"
	"slices"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	. "github.com/idemspec/idemspec/suite/internal/match"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

// These names are short, since every check uses them.
type (
	// T is [trial.T].
	T = trial.T
	// Check is [trial.Check].
	Check = trial.Check
	// Plan is [trial.Plan].
	Plan = trial.Plan
	// Exchange is [history.Exchange].
	Exchange = history.Exchange
	// Target is [target.Target].
	Target = target.Target
)

// All returns every check, in the order of the requirements.
func All() []*Check {
	all := slices.Concat(
		keyChecks, grammarChecks, keyPlaceChecks, normalizationChecks, replayChecks, replayContentChecks,
		replayMarkChecks, replayLaterChecks, conflictChecks, conflictFieldChecks, expiryChecks, concurrencyChecks,
		inFlightChecks, scopeChecks, failureChecks, rejectionChecks, recoveryChecks, restartChecks, downstreamChecks,
	)
	order := spec.Requirements()
	slices.SortFunc(all, func(a, b *Check) int {
		return slices.Index(order, a.Requirement()) - slices.Index(order, b.Requirement())
	})
	return all
}

func uses(experiments ...trial.Shared) []trial.Shared { return experiments }

func needs(all ...trial.Need) []trial.Need { return all }

func sends(probes ...spec.Probe) []spec.Probe { return probes }

// given needs an input from the user.
func given(flag string, has func(*Target) bool) trial.Need { return unless("needs "+flag, flag, has) }

// promised needs a fact in the contract.
func promised(fact string, holds func(*spec.Contract) bool) trial.Need {
	return unless("not in this contract ("+fact+")", "--profile", func(t *Target) bool { return holds(&t.Contract) })
}

// unless skips a check for a reason. The flag would let it run, and is empty if the check does not apply.
func unless(reason, flag string, holds func(*Target) bool) trial.Need {
	return func(t *Target) *trial.Skipped {
		switch {
		case holds(t):
			return nil
		case flag == "":
			return &trial.Skipped{Reason: reason, Inapplicable: true}
		}
		return &trial.Skipped{Reason: reason, Flags: []string{flag}}
	}
}

// needsField needs a field that a search may change. It points to --vary only if the sample has such a field.
func needsField[F any](kind string, search func(payload.Policy, *payload.Request) []F) trial.Need {
	return func(t *Target) *trial.Skipped {
		switch {
		case slices.ContainsFunc(t.Samples, func(r *payload.Request) bool { return len(search(t.Policy, r)) > 0 }):
			return nil
		case slices.ContainsFunc(t.Samples, func(r *payload.Request) bool { return payload.WouldFind(search, t.Policy, r) }):
			reason := "the sample has no " + kind + " that is safe to change for this check; needs --vary"
			return &trial.Skipped{Reason: reason, Flags: []string{"--vary"}}
		}
		return &trial.Skipped{Reason: "the sample has no " + kind + " that suits this check", Inapplicable: true}
	}
}

// needsOperation needs an operation of a document, which takes two flags.
func needsOperation(t *Target) *trial.Skipped {
	if t.Given.Operation != nil {
		return nil
	}
	return &trial.Skipped{
		Reason: "the sample must come from a document, with the API's base for a URL; needs --openapi; needs --operation",
		Flags:  []string{"--openapi", "--operation"},
	}
}

var needsCounter = given("--counter", (*Target).HasCounter)

func executions(n int) func(*Target) int { return fullOrQuick(n, n) }

// fullOrQuick picks a number for a full or a quick run.
func fullOrQuick(full, quick int) func(*Target) int {
	return func(t *Target) int {
		if t.Config.Quick {
			return quick
		}
		return full
	}
}

// finishedKey is what [T.FinishedKey] costs, with so many executions more.
func finishedKey(more int) func(*Target) int { return fullOrQuick(more+1, more) }

// explains says that failures of other checks follow from this one's, if they show only these symptoms.
func explains(showing history.Symptom, of ...string) trial.Explanation {
	return trial.Explanation{Of: of, Showing: showing}
}

// lengthy returns the request that keeps the target at work the longest.
func lengthy(t *T) *payload.Request {
	if refusal := t.SlowRefusal(); refusal != nil {
		t.Undecided("--slow-data was not accepted: %s", refusal)
	}
	return cmp.Or(t.Slow, t.Sample)
}

func skipTooFast(t *T) { t.Lacks("--slow-data", "the target is too fast to catch in flight") }

func list(items []string) string { return history.List(8, history.Unique(items)) }

// expectAnswer holds an exchange to the answer that the contract promises under a fact. It goes part by part, since
// each part may be only assumed, and stops at the first that fails.
func expectAnswer(t *T, x *Exchange, promised spec.Answer, fact string) {
	part := func(name string, isStated bool, matcher Explainer) {
		if isStated {
			t.AdvisoryIf(t.Contract.Assumes(fact+"."+name)).Check(x, matcher)
		}
	}
	before := len(t.Findings())
	hasFailed := func() bool { return len(t.Findings()) > before && t.Findings()[before].Level == spec.Required }
	part("status", len(promised.Status) > 0, HaveStatus(promised.Status...))
	part("code", promised.Code != "" && !hasFailed(),
		Satisfy("the code "+promised.Code, func(x *Exchange) bool { return x.HasCode(promised.Code) }))
	part("documented", promised.Documented && !hasFailed(),
		Satisfy("a link to documentation, in the body or a Link header", (*Exchange).Documented))
}
