package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/idemspec/idemspec/spec"
)

// An auditReport is the server's audit, with a verdict.
type auditReport struct {
	SchemaVersion int                      `json:"schema_version"`
	Verdict       string                   `json:"verdict"`
	Reason        string                   `json:"reason"`
	Findings      []auditFinding           `json:"findings"`
	Lost          auditRetries             `json:"lost"`
	Busy          auditRetries             `json:"busy"`
	Operations    map[string]auditRetries  `json:"operations"`
	Troubles      map[string]auditTroubles `json:"troubles,omitempty"`
	Untested      []auditGap               `json:"untested"`
	Runs          int                      `json:"runs"`
}

type auditRetries struct {
	Provoked int `json:"provoked"`
	SameKey  int `json:"sameKey"`
}

type auditTroubles struct {
	Met   []string `json:"met"`
	Unmet []string `json:"unmet"`
}

type auditFinding struct {
	Fault     string     `json:"fault"`
	Level     spec.Level `json:"level"`
	Operation string     `json:"operation"`
	Count     int        `json:"count"`
	Upstream  bool       `json:"upstream,omitempty"`
	Ignored   bool       `json:"ignored,omitempty"`
	Gates     bool       `json:"gates"`
	Summary   string     `json:"summary"`
	Cure      string     `json:"cure"`
	Cases     []struct {
		Evidence  string `json:"evidence"`
		Namespace string `json:"namespace,omitempty"`
	} `json:"cases"`
}

// An auditGap is what the verdict cannot say of an operation.
type auditGap struct {
	Operation string `json:"operation"`
	Reason    string `json:"reason"`
}

const neverCalled = "was never called"

// gate marks the findings that fail the client.
func (r *auditReport) gate(strict bool, ignored []string) {
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Ignored = slices.Contains(ignored, f.Fault)
		f.Gates = !f.Ignored && !f.Upstream && (strict || f.Level == spec.Required)
	}
}

// mistakes counts the kinds of finding that fail the client.
func (r *auditReport) mistakes() int {
	kinds := map[string]bool{}
	for _, f := range r.Findings {
		if f.Gates {
			kinds[f.Fault] = true
		}
	}
	return len(kinds)
}

// reasonToRunAgain says what another run of the command would show, or is empty. Failure is how the last run ended,
// and before is the report from before it.
func (r *auditReport) reasonToRunAgain(before *auditReport, failure error) string {
	if r.mistakes() > 0 {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(r.Troubles)) {
		troubles, now, earlier := r.Troubles[name], r.Operations[name], before.Operations[name]
		switch {
		case len(troubles.Met) == len(before.Troubles[name].Met): // the last run met nothing new
		case failure == nil && len(troubles.Unmet) > 0:
			return name + " has not met " + strings.Join(troubles.Unmet, ", ")
		case failure != nil && now.Provoked-now.SameKey > earlier.Provoked-earlier.SameKey:
			// To show an error is no mistake, and that trouble will not come again.
			return "it failed after the client gave up on " + name
		}
	}
	return ""
}

// findGaps lists what was not tested, of the operations that were called and of the given ones.
func (r *auditReport) findGaps(keyed []string, realAPI bool) {
	r.Untested = []auditGap{}
	add := func(operation, reason string) { r.Untested = append(r.Untested, auditGap{operation, reason}) }
	for _, name := range slices.Sorted(maps.Keys(r.Operations)) {
		switch retries, unmet := r.Operations[name], r.Troubles[name].Unmet; {
		case slices.ContainsFunc(r.Findings, func(f auditFinding) bool { return f.Gates && f.Operation == name }):
		case retries.Provoked == 0 && realAPI:
			add(name, "was never provoked; if it has no key, name it in a rule, or leave it out with --skip-operation")
		case retries.Provoked == 0:
			add(name, "was never provoked")
		case retries.SameKey == 0:
			add(name, "was never retried with its key")
		default:
			if len(unmet) > 0 {
				add(name, "never met "+strings.Join(unmet, ", "))
			}
			if left := retries.Provoked - retries.SameKey; left > 0 {
				add(name, "had "+english.Plural(left, "key", "")+" that never came back after a trouble")
			}
		}
	}
	for _, name := range keyed {
		if _, called := r.Operations[name]; !called {
			add(name, neverCalled)
		}
	}
}

// judge sets the verdict and returns the exit code. Failure is how the command ended.
func (r *auditReport) judge(failure error, interrupted bool) (code int) {
	provoked, sameKey := r.Lost.Provoked+r.Busy.Provoked, r.Lost.SameKey+r.Busy.SameKey
	code, r.Verdict = exitUndecided, "undecided"
	switch {
	case interrupted:
		code, r.Reason = exitInterrupted, "The command was interrupted."
	case r.mistakes() > 0:
		code, r.Verdict = exitFailed, "fail"
		r.Reason = "The client made " + english.Plural(r.mistakes(), "kind of mistake", "kinds of mistake") + "."
	case provoked == 0:
		r.Reason = "No retry was provoked: the command must send a valid request to $IDEMSPEC_URL, for an operation " +
			"that takes a key, and any upstream must be running. --verbose shows what came."
	case sameKey == 0:
		r.Reason = "The client never retried with the same key, so nothing shows that it would."
	case failure != nil:
		r.Reason = fmt.Sprintf("No finding fails the client, but the command failed (%v).", failure)
		if sameKey < provoked {
			r.Reason += " The client gave up on " + english.Plural(provoked-sameKey, "request", "") + "."
		}
	default:
		code, r.Verdict, r.Reason = 0, "pass", "The client retried with the same key."
	}
	return code
}
