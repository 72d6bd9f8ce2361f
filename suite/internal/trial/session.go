package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/idemspec/idemspec/suite/internal/calibration"
	"github.com/idemspec/idemspec/suite/internal/cleanup"
	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/effects"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/state"
)

// A Session holds what the trials on one target share. The runner drives it, and checks never see it.
type Session struct {
	Client  *client.Client
	Meter   *effects.Meter
	Cleaner *cleanup.Cleaner

	state          *state.File
	calibration    *calibration.Result
	calibrationErr error

	mu         sync.Mutex
	recordings map[Shared]recorder
}

// NewSession returns a session that has sent nothing yet.
func NewSession(c *client.Client, saved *state.File) *Session {
	return &Session{
		Client: c, Meter: effects.NewMeter(c), Cleaner: cleanup.New(c), state: saved, recordings: map[Shared]recorder{},
	}
}

// Calibrate makes the first requests, unless that has been done. If they show a fault from which all else would
// follow, it stops the run, unless goesOn says otherwise of that fault.
func (s *Session) Calibrate(ctx context.Context, timesWork bool, goesOn func(fault string) bool) {
	if s.calibration != nil {
		return
	}
	result, err := calibration.Run(s.Client.NewSender(ctx), s.Meter, timesWork)
	s.calibration, s.calibrationErr = result, err
	if result.Fault != "" && !goesOn(result.Fault) {
		if blocked := s.Client.Halt(Blocked{result.Fault}); err != nil {
			s.calibrationErr = blocked
		}
	}
	if result.First != nil && result.Second != nil {
		if doubt := s.Cleaner.Vet(result.First, result.Second); doubt != nil {
			_ = s.Client.Halt(fmt.Errorf("the run stopped, since it could not clean up: --cleanup: %w", doubt))
		}
	}
}

// Abort ends the session before it has sent anything.
func (s *Session) Abort(err error) { s.calibration, s.calibrationErr = &calibration.Result{}, err }

func (s *Session) newTrial(ctx context.Context, check *Check) *T {
	return &T{Target: s.Client.Target, session: s, sender: s.Client.NewSender(ctx), check: check, outcome: &Outcome{}}
}

func (s *Session) experimentsOf(checks ...*Check) []Shared {
	var plans []*Plan
	for _, check := range checks {
		plans = append(plans, &check.Plan)
	}
	return Experiments(s.Client.Target, plans...)
}

// Run makes the first try at a check. Unless the check cannot run, the session must have been calibrated.
func (s *Session) Run(ctx context.Context, check *Check) Outcome { return s.run(ctx, check, false) }

// RunAgain makes the second and last try at a check whose first met trouble. Nothing else may be running.
func (s *Session) RunAgain(ctx context.Context, check *Check) Outcome {
	s.forgetSpoilt(s.experimentsOf(check))
	s.Tally(ctx, check)
	return s.run(ctx, check, true)
}

func (s *Session) run(ctx context.Context, check *Check, isLastTry bool) Outcome {
	t := s.newTrial(ctx, check)
	t.level = t.LevelOf(check.ID)
	err := try(func() {
		t.require(&check.Plan)
		check.Run(t)
	})
	doubt := try(func() { t.ruleOutFlakiness(isLastTry) })
	// A run that was stopped for a fault has had its controls in the calibration.
	if doubt != nil && !errors.As(doubt, new(Blocked)) {
		err = doubt
		t.outcome.Findings = slices.DeleteFunc(t.outcome.Findings, func(f Finding) bool { return f.CouldBeOutage() })
	}
	return t.conclude(err)
}

// require ends the trial unless its plan can be carried out.
func (t *T) require(plan *Plan) {
	if lack := plan.Unmet(t.Target); lack != nil {
		stopOn(lack)
	}
	err := t.session.calibrationErr
	if err == nil || t.check.OneKeyIsEnough && len(t.Calibration().Retries) > 0 && t.SpareKey() == nil {
		return
	}
	if t.Calibration(); IsTemporary(err) {
		err = errors.New(err.Error()) // a second try would not help
	}
	stopOn(err)
}

func (t *T) conclude(err error) Outcome {
	t.outcome.Exchanges, t.outcome.Err = t.Exchanges(), err
	return *t.outcome
}

// ruleOutFlakiness ends the trial if its errors and refusals cannot be blamed on the key. A request that broke down
// must do so again and again, before and after a new key is served.
func (t *T) ruleOutFlakiness(isLastTry bool) {
	suspects := history.Where(t.Findings(), func(f Finding) bool { return f.CouldBeOutage() })
	if len(suspects) == 0 {
		return
	}
	breakdowns := history.Where(suspects, func(f Finding) bool { return f.On.BrokeDown() })
	if len(breakdowns) > 0 && !isLastTry {
		t.TryLater("an error came while other checks loaded the target: %s", breakdowns[0].Got)
	}
	t.requireRepeats(breakdowns, client.Tries)
	t.Execute(t.Sample)
	t.requireRepeats(breakdowns, 1)
}

func (t *T) requireRepeats(breakdowns []Finding, times int) {
	for _, finding := range breakdowns {
		call := finding.On.Call
		call.Optional = true
		for try := 0; try < times && finding.On.Race == 0; try++ {
			if x := t.SendOnce(call); !x.BrokeDown() || x.Status != finding.On.Status {
				t.Undecided("the target breaks down now and then, whatever the request: %s", finding.Got)
			}
		}
	}
}
