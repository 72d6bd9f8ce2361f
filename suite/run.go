// Package suite checks from outside whether an HTTP API honours its idempotency keys.
//
// The same checks have three doors: [Run] returns a report, [Test] makes subtests of them, and
// [Describe] registers them as Ginkgo specs.
package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idemspec/idemspec/internal/redact"
	"github.com/idemspec/idemspec/suite/internal/pace"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

// Run checks the targets. An error means that the configuration is wrong, and that nothing was sent; all
// that the targets do is in the report. If ctx ends, Run still cleans up and reports.
func Run(ctx context.Context, config Config) (*Report, error) {
	r, err := newRun(config)
	if err != nil {
		return nil, err
	}
	defer r.close()
	report := &Report{SchemaVersion: SchemaVersion, Seed: r.config.Seed, StartedAt: r.started.UTC().Truncate(time.Millisecond)}
	results := make([][]Result, len(r.sessions))
	report.Targets = make([]TargetReport, len(r.sessions))
	var group errgroup.Group
	group.SetLimit(r.targetsAtOnce())
	for i, s := range r.sessions {
		group.Go(func() error {
			results[i] = s.checkAll(ctx)
			report.Targets[i] = s.finish(ctx, results[i])
			return nil
		})
	}
	_ = group.Wait() // sessions return no errors
	report.Results, report.Executions = slices.Concat(results...), r.budget.spent
	report.Requests, report.DurationMS = int(r.requests.Load()), milliseconds(time.Since(r.started))
	r.decide(ctx, report)
	return report, nil
}

// A run owns what all its targets share: the budget, the rate and the secrets.
type run struct {
	config   *Config
	sessions []*session
	client   *wire.Client
	pacer    *pace.Pacer
	budget   *budget
	redactor *redact.Redactor
	state    *state

	started         time.Time
	requests, races atomic.Int64
	progress        sync.Mutex
}

func newRun(config Config) (*run, error) {
	const memorableSeeds = 1_000_000
	config.Seed = cmp.Or(config.Seed, 1+rand.Int64N(memorableSeeds))
	config.MaxWait, config.Timeout = cmp.Or(config.MaxWait, DefaultMaxWait), cmp.Or(config.Timeout, DefaultTimeout)
	r := &run{
		config: &config, started: time.Now(), redactor: secretsOf(config),
		client: wire.NewClient(config.TLS, config.Proxy, config.HTTP2), pacer: pace.New(config.Rate),
	}
	if err := r.assemble(); err != nil {
		r.close()
		return nil, errors.New(r.redactor.Own(err.Error()))
	}
	r.budget = newBudget(cmp.Or(config.MaxExecutions, r.defaultCap()))
	return r, nil
}

func (r *run) assemble() (err error) {
	config := r.config
	switch {
	case len(config.Targets) == 0:
		return errors.New("there is no target: name the endpoint to check")
	case config.MaxExecutions < 0 || config.MaxWait < 0 || config.Timeout < 0 || config.Rate < 0 || math.IsNaN(config.Rate):
		return errors.New("--max-executions, --max-wait, --timeout and --rate cannot be negative")
	}
	names := map[string]int{}
	for _, given := range config.Targets {
		t, err := newTarget(given, config)
		if err != nil {
			return err
		}
		if names[t.name]++; names[t.name] > 1 {
			t.name = fmt.Sprintf("%s (%d)", t.name, names[t.name])
		}
		t.name = r.redactor.Own(t.name)
		r.sessions = append(r.sessions, r.newSession(t))
		r.redactor.AddHeader(credentialsOf(t))
		if t.checks, err = selectChecks(config, &t.contract); err != nil {
			return err
		}
	}
	r.state, err = loadState(config.StateFile)
	return err
}

// targetsAtOnce is one, unless the targets plainly share nothing that a check could disturb.
func (r *run) targetsAtOnce() int {
	const most = 4
	owners := map[string]*session{}
	for _, s := range r.sessions {
		for _, address := range s.addresses() {
			if owner := owners[address.Host]; owner != nil && owner != s || s.given.Restart != nil || r.config.StateFile != "" {
				return 1
			}
			owners[address.Host] = s
		}
	}
	return most
}

// secretsOf declares all that the user gave: the addresses first, which a header or a variable may only repeat.
func secretsOf(config Config) *redact.Redactor {
	redactor := redact.New(config.Secrets...)
	if config.Proxy != nil {
		redactor.AddBody([]byte(config.Proxy.String()))
	}
	for _, t := range config.Targets {
		redactor.AddURL(t.Name, t.URL, t.Counter, t.OtherURL, t.Replica, t.Cleanup)
		if t.Operation != nil {
			redactor.AddURL(t.Operation.ID, t.Operation.Path)
		}
	}
	for _, t := range config.Targets {
		redactor.AddHeader(t.Header, t.OtherTenant, t.SameAccount)
		redactor.AddBody(t.Body, t.FailingBody, t.SlowBody, t.OversizedBody)
		redactor.AddParams(t.Params)
	}
	redactor.AddVariables(config.Variables)
	return redactor
}

// credentialsOf returns the headers that sign a target's requests in, however they were given.
func credentialsOf(t *target) http.Header {
	header := t.sample.Header.Clone()
	maps.DeleteFunc(header, func(name string, _ []string) bool { return !t.isCredential(name) })
	return header
}

func (r *run) close() {
	for _, s := range r.sessions {
		s.loopback.close()
	}
}

func (r *run) tell(result Result) {
	if r.config.Progress != nil {
		r.progress.Lock()
		defer r.progress.Unlock()
		r.config.Progress(result)
	}
}

func milliseconds(duration time.Duration) float64 { return float64(duration.Microseconds()) / 1000 }
