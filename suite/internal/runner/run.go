// Package runner plans a run, schedules its checks, finds the causes of their failures and gives the verdict.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/idemspec/idemspec/internal/declare"
	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/state"
	"github.com/idemspec/idemspec/suite/internal/target"
	"github.com/idemspec/idemspec/suite/internal/trial"
	"github.com/idemspec/idemspec/suite/report"
	"github.com/idemspec/idemspec/suite/settings"
)

const (
	// defaultMaxWait outlasts the lease of most locks, and is still short enough for CI.
	defaultMaxWait = 30 * time.Second
	// defaultTimeout leaves room for slow work, such as rendering.
	defaultTimeout = 30 * time.Second
)

// A Run owns what all its targets share: the budget, the rate and the secrets.
type Run struct {
	config     *settings.Config
	operations []*operation
	budget     *client.Budget
	redactor   *redact.Redactor
	started    time.Time
	progress   sync.Mutex
}

// New reads a configuration, and sends nothing. The caller must close the run.
func New(config settings.Config) (*Run, error) {
	const memorableSeeds = 1_000_000
	config.Seed = cmp.Or(config.Seed, 1+rand.Int64N(memorableSeeds))
	config.MaxWait, config.Timeout = cmp.Or(config.MaxWait, defaultMaxWait), cmp.Or(config.Timeout, defaultTimeout)
	r := &Run{config: &config, redactor: redact.New()}
	declare.Secrets(r.redactor, &config)
	if err := cmp.Or(validate(&config), r.readTargets(), r.connect()); err != nil {
		r.Close()
		return nil, errors.New(r.redactor.Own(err.Error()))
	}
	return r, nil
}

func validate(config *settings.Config) error {
	switch {
	case len(config.Targets) == 0:
		return errors.New("there is no target: name the endpoint to check")
	case min(config.MaxExecutions, config.MaxRequests) < 0 || min(config.MaxWait, config.Timeout) < 0,
		config.Rate < 0 || math.IsNaN(config.Rate):
		return errors.New("--max-executions, --max-requests, --max-wait, --timeout and --rate cannot be negative")
	}
	return nil
}

func (r *Run) readTargets() error {
	names := map[string]int{}
	for _, given := range r.config.Targets {
		t, err := target.New(given, r.config, r.redactor)
		if err != nil {
			return err
		}
		if names[t.Name]++; names[t.Name] > 1 {
			t.Name = fmt.Sprintf("%s (%d)", t.Name, names[t.Name])
		}
		o := &operation{run: r, target: t, judgements: map[string]*judgement{}}
		r.operations = append(r.operations, o)
		if o.selection, err = newSelection(r.config, &t.Contract); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) connect() error {
	config := r.config
	saved, err := state.Load(config.StateFile)
	executions, requests := r.defaultCaps()
	r.budget = client.NewBudget(cmp.Or(config.MaxExecutions, executions), cmp.Or(config.MaxRequests, requests))
	shared := client.NewShared(config, r.budget, r.redactor)
	for _, o := range r.operations {
		o.session = trial.NewSession(client.New(o.target, shared), saved)
	}
	return err
}

// Close stops serving the targets' handlers.
func (r *Run) Close() {
	for _, o := range r.operations {
		o.target.Close()
	}
}

// Begin has the plan confirmed, and reads every counter. If one cannot be read, nothing will be executed.
func (r *Run) Begin(ctx context.Context) error {
	if r.config.Confirm != nil {
		if err := r.config.Confirm(r.Plan()); err != nil {
			return err
		}
	}
	r.started = time.Now()
	for _, o := range r.operations {
		if len(o.plans()) == 0 {
			continue
		}
		if err := o.session.Meter.Connect(o.session.Client.NewSender(ctx)); err != nil {
			for _, each := range r.operations {
				each.session.Abort(err)
			}
			break
		}
	}
	return nil
}

// CheckOne runs one check while nothing else runs, on the target with that name or, given "", on each. It returns
// the check's results, each followed by that of its cause if it has one.
func (r *Run) CheckOne(ctx context.Context, name, id string) (results []report.Result) {
	for _, o := range r.operations {
		if check := o.selection.find(id); check != nil && (name == "" || name == o.target.Name) {
			results = append(results, o.checkOne(ctx, check)...)
		}
	}
	return results
}

// Finish cleans up where that is still to do, and gives the verdict on the checks that have run.
func (r *Run) Finish(ctx context.Context) *report.Report {
	found := &report.Report{
		SchemaVersion: report.SchemaVersion, Quick: r.config.Quick, Seed: r.config.Seed,
		StartedAt: r.started.UTC().Truncate(time.Millisecond),
	}
	for _, o := range r.operations {
		o.cleanUp(ctx)
		results := o.results()
		found.Results, found.Targets = append(found.Results, results...), append(found.Targets, o.summary(results))
	}
	found.Executions, found.Requests = r.budget.Spent()
	found.DurationMS = milliseconds(time.Since(r.started))
	r.decide(ctx, found)
	return found
}

func (r *Run) tell(result report.Result) {
	if r.config.Progress != nil {
		r.progress.Lock()
		defer r.progress.Unlock()
		r.config.Progress(result)
	}
}

func milliseconds(duration time.Duration) float64 { return float64(duration.Microseconds()) / 1000 }
