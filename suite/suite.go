// Package suite checks from outside whether an HTTP API honours its idempotency keys.
//
// There are three ways to run the same checks, with the same verdict: [Run] returns a report, [Test] makes
// subtests of them, and [Describe] registers them as Ginkgo specs.
package suite

import (
	"context"
	"errors"
	"fmt"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/checks"
	"github.com/idemspec/idemspec/suite/internal/runner"
)

// Run checks the targets. An error means that the configuration is wrong or the plan was not confirmed, and that
// nothing was sent; all that the targets do is in the report. If ctx ends, Run still cleans up and reports.
func Run(ctx context.Context, config Config) (*Report, error) {
	run, err := begin(ctx, config)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	run.CheckAll(ctx)
	return run.Finish(ctx), nil
}

func begin(ctx context.Context, config Config) (*runner.Run, error) {
	run, err := runner.New(config)
	if err != nil {
		return nil, err
	}
	if err := run.Begin(ctx); err != nil {
		run.Close()
		return nil, err
	}
	return run, nil
}

// NewPlan says what [Run] would do with a configuration and the plan's seed. It sends nothing.
func NewPlan(config Config) (*Plan, error) {
	run, err := runner.New(config)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	return run.Plan(), nil
}

// Select returns the requirements whose checks a configuration selects. It needs no target.
func Select(config Config) ([]*spec.Requirement, error) { return runner.Select(config) }

// ErrUndecided is wrapped by the error of a [Probe] that the target did not let finish.
var ErrUndecided = errors.New("the target could not be observed")

// Probe observes the first target with a few executions, and returns the contract that it was seen to follow.
func Probe(ctx context.Context, config Config) (*Observation, error) {
	config.Only, config.Skip, config.LabelFilter, config.Quick, config.Gate = checks.ProbeIDs, nil, "", true, Gate{}
	config.Targets = config.Targets[:min(len(config.Targets), 1)]
	run, err := begin(ctx, config)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	seen, err := run.Observe(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUndecided, err)
	}
	return seen, nil
}
