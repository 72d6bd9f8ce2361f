package suite

import (
	"context"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/idemspec/idemspec/spec"
)

// Describe registers the checks in the caller's Ginkgo suite: a container for each target, and in it an It
// for each check, labelled by area and level. Config is called when the tree is built.
//
// The container is ordered and serial, so that under ginkgo -p one process owns the budget, the rate and
// the counter, and no other spec runs beside it.
func Describe(text string, config func() Config) bool {
	return ginkgo.Describe(text, ginkgo.Ordered, ginkgo.Serial, ginkgo.ContinueOnFailure, func() {
		r, err := newRun(config())
		if err != nil {
			ginkgo.It("has a valid configuration", func() { ginkgo.Fail(err.Error()) })
			return
		}
		for _, s := range r.sessions {
			ginkgo.Describe(s.name, s.describeChecks)
		}
	})
}

func (s *session) describeChecks() {
	var results []Result
	together, alone := s.schedule()
	slices.SortFunc(together, func(a, b *check) int { return slices.Index(s.checks, a) - slices.Index(s.checks, b) })
	for _, c := range slices.Concat(together, alone) {
		ginkgo.It(c.id+": "+c.requirement().Text, ginkgo.Label(c.labels(&s.contract)...), func(ctx context.Context) {
			result := s.checkAlone(ctx, c).Result
			s.config.Gate.weigh(&result, s.redactor)
			results = append(results, result)
			s.tell(result)
			switch {
			case result.Gates || s.causeGates(result) || result.Status == Inconclusive && s.budget.cutShort():
				ginkgo.Fail(result.String())
			case result.Status == Skip || result.Status == Inconclusive:
				ginkgo.Skip(result.Message)
			case result.broken():
				ginkgo.AddReportEntry(string(result.Status), result.String())
			}
		})
	}
	ginkgo.AfterAll(func(ctx context.Context) {
		defer s.loopback.close()
		summary := s.finish(ctx, results)
		if len(summary.Remaining) > 0 {
			ginkgo.AddReportEntry("not cleaned up", strings.Join(summary.Remaining, "\n"))
		}
		ginkgo.AddReportEntry("evidence", summary.String(), ginkgo.ReportEntryVisibilityFailureOrVerbose)
	})
}

// causeGates reports whether a check stood back for a failure that gates. That must fail its spec too,
// since a focus or a label may have left the cause's own spec out.
func (s *session) causeGates(result Result) bool {
	if result.CausedBy == "" {
		return false
	}
	cause := Result{ID: result.CausedBy, Operation: s.name}
	isKnown := slices.ContainsFunc(s.config.Gate.Known, func(k Known) bool { return s.names(k, cause) })
	return !isKnown && s.contract.Level(requirementOf(cause.ID)) == spec.Required
}
