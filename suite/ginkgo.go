package suite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/checks"
	"github.com/idemspec/idemspec/suite/internal/runner"
	"github.com/idemspec/idemspec/suite/internal/trial"
)

// Describe registers the checks in the caller's Ginkgo suite, each as an It that is labelled by its area and its
// usual level. Config is called once, when the first of them runs, so it can name a server that BeforeSuite starts.
// Each It covers every target. Given the targets' names, there is a container for each instead.
//
// The specs fail unless the verdict is a pass. Their container is ordered and serial, so that under ginkgo -p one
// process owns the budget, the rate and the counter, and no other spec runs beside it.
func Describe(text string, config func() Config, targets ...string) bool {
	return ginkgo.Describe(text, ginkgo.Ordered, ginkgo.Serial, ginkgo.ContinueOnFailure, func() {
		s := &specs{}
		ginkgo.BeforeAll(func(ctx context.Context) {
			var err error
			if s.run, err = begin(ctx, config()); err != nil {
				ginkgo.Fail(err.Error())
			}
		})
		if len(targets) == 0 {
			s.describeChecks("")
		}
		for _, name := range targets {
			ginkgo.Describe(name, func() { s.describeChecks(name) })
		}
		ginkgo.AfterAll(s.finish)
		// A failure in AfterAll would not count if the last spec was skipped.
		ginkgo.ReportAfterEach(func(ginkgo.SpecReport) { s.failOnVerdict() })
	})
}

// specs is the state of one container's specs.
type specs struct {
	run       *runner.Run
	hasFailed bool
	// objection is a verdict that no spec has shown yet.
	objection string
}

func (s *specs) describeChecks(target string) {
	all := checks.All()
	slices.SortStableFunc(all, func(a, b *trial.Check) int { return int(a.Turn - b.Turn) })
	for _, check := range all {
		labels := ginkgo.Label(runner.LabelsOf(check, &spec.Contract{})...)
		ginkgo.It(check.ID+": "+check.Requirement().Text, labels, func(ctx context.Context) {
			s.show(check.ID, s.run.CheckOne(ctx, target, check.ID))
		})
	}
}

// show makes a check's results the outcome of its spec. A cause that gates fails the spec too, since a focus or a
// label may have left the cause's own spec out.
func (s *specs) show(id string, results []Result) {
	var failures []string
	skipped, isDecided := "not selected", false
	for _, result := range results {
		switch {
		case result.Gates:
			failures = append(failures, result.Operation+": "+result.String())
		case result.ID != id:
		case result.Broken():
			ginkgo.AddReportEntry(string(result.Status), result.String())
			isDecided = true
		default:
			skipped, isDecided = result.Message, isDecided || result.Decided()
		}
	}
	if len(failures) > 0 {
		s.hasFailed = true
		ginkgo.Fail(strings.Join(failures, "\n\n"))
	}
	if !isDecided {
		ginkgo.Skip(skipped)
	}
}

func (s *specs) finish(ctx context.Context) {
	if s.run == nil {
		return
	}
	defer s.run.Close()
	found := s.run.Finish(ctx)
	for _, summary := range found.Targets {
		if len(summary.Remaining) > 0 {
			ginkgo.AddReportEntry("not cleaned up", strings.Join(summary.Remaining, "\n"))
		}
		ginkgo.AddReportEntry("evidence", summary.String())
	}
	if found.Verdict != Passed && !s.hasFailed {
		s.objection = fmt.Sprintf("%s: %s", found.Verdict, strings.Join(found.Reasons, "; "))
	}
}

func (s *specs) failOnVerdict() {
	if objection := s.objection; objection != "" {
		s.objection = ""
		ginkgo.Fail(objection)
	}
}
