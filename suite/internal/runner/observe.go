package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/checks"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/report"
)

// Observe checks the first target, and returns the contract that it was seen to follow. An error says why the
// target could not be observed.
func (r *Run) Observe(ctx context.Context) (*report.Observation, error) {
	o := r.operations[0]
	defer o.cleanUp(ctx)
	o.checkAll(ctx)
	results := o.results()
	if !slices.ContainsFunc(results, report.Result.Decided) {
		return nil, errors.New(results[0].Message)
	}
	seen := &report.Observation{Contract: spec.Contract{Key: o.target.Contract.Key}}
	for _, result := range results {
		if result.Broken() && result.CausedBy == "" {
			first := result.Findings[0]
			seen.Unsafe = append(seen.Unsafe, fmt.Sprintf("%s: expected %s, got %s", result.ID, first.Expected, first.Got))
		}
	}
	passed := func(id string) bool { return o.judgements[id] != nil && o.judgements[id].Status == report.Pass }
	// What an early end leaves unobserved stays unstated.
	observe := func(t *trial.T) { checks.Observe(t, passed, &seen.Contract) }
	o.session.Run(ctx, &trial.Check{ID: results[0].ID, Run: observe})
	seen.Executions = o.session.Client.Executions()
	return seen, nil
}
