package client

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/payload"
	"github.com/idemspec/idemspec/suite/internal/target"
)

// parents holds what the set-up has made, by the id of the calls that act on it.
type parents struct {
	mu   sync.Mutex
	byID map[string]*history.Parent
	// begun also lists those whose set-up broke off, for the clean-up.
	begun []*history.Parent
	// made counts the set-ups that ran to their end, and executions the steps that may have executed.
	made, executions atomic.Int64
	// things has a key for each madeThing.
	things sync.Map
	// making lets calls that share a parent wait for one set-up.
	making singleflight.Group
}

func (p *parents) of(call history.Call) *history.Parent {
	id, _ := call.ParentID()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byID[id]
}

func (p *parents) add(parent *history.Parent, isWhole bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.begun = append(p.begun, parent); isWhole {
		p.byID[parent.ID] = parent
	}
}

// Parents lists all that the set-up has made, or begun to.
func (c *Client) Parents() []*history.Parent {
	c.parents.mu.Lock()
	defer c.parents.mu.Unlock()
	return slices.Clone(c.parents.begun)
}

// InheritParent adds one that an earlier run made.
func (c *Client) InheritParent(parent *history.Parent) { c.parents.add(parent, true) }

// SetUps counts the times that the set-up has run to its end.
func (c *Client) SetUps() int { return int(c.parents.made.Load()) }

// Executions counts those of the operation, and those of the steps around it.
func (c *Client) Executions() int { return c.Ledger.Executions() + int(c.parents.executions.Load()) }

// SetUp makes the parent that a call acts on, unless it exists or the target has no set-up.
func (s *Sender) SetUp(call history.Call) error {
	if !s.Target.HasSetup() {
		return nil
	}
	id, _ := call.ParentID()
	_, err, _ := s.parents.making.Do(id, func() (any, error) {
		if s.parents.of(call) != nil {
			return nil, nil
		}
		return nil, s.SetUpSideBySide(call)
	})
	return err
}

// SetUpSideBySide makes the parents of new calls. Each step runs for all of them before the next one does, so a step
// that returns an old thing is found out before any other acts on that thing.
func (s *Sender) SetUpSideBySide(calls ...history.Call) error {
	if !s.Target.HasSetup() {
		return nil
	}
	rules := len(calls) * len(s.Target.ParentCleanups)
	if _, err := s.shared.Budget.takeRequests(0, rules); err != nil {
		return err
	}
	s.reserved.Add(int64(rules))
	var all []*history.Parent
	for _, call := range calls {
		id, owner := call.ParentID()
		all = append(all, &history.Parent{ID: id, Owner: owner})
	}
	err := s.runSteps("--setup", s.Target.Setup, all...)
	for _, parent := range all {
		if err == nil {
			s.parents.made.Add(1)
			err = s.declare(parent)
		}
		s.parents.add(parent, err == nil)
	}
	return err
}

// declare tells the redactor of the values that requests take from a parent: a credential is hidden, an id shown.
func (s *Sender) declare(parent *history.Parent) error {
	credentials := payload.References(fmt.Sprint(s.Target.Credentials()))
	for _, reference := range s.Target.References {
		value, err := parent.Lookup(reference)
		if err != nil {
			return s.GiveUp("--setup: %w", err)
		}
		if parent.Used = append(parent.Used, value.Text); slices.Contains(credentials, reference) {
			s.API.Redactor.Add(value.Text)
		} else {
			s.API.Redactor.AddParams(map[string]string{path.Base(reference.Pointer): value.Text})
		}
	}
	return nil
}

// ChangeWorld runs the steps of --between, after an execution.
func (s *Sender) ChangeWorld(first *history.Exchange) error {
	parent := *cmp.Or(first.Parent, &history.Parent{ID: first.Slot()})
	result := history.NewStepAnswer(target.ResultStep, first.Body, first.Header.Get("Location"))
	parent.Answers = append(slices.Clone(parent.Answers), result)
	return s.runSteps("--between", s.Target.Between, &parent)
}

func (s *Sender) runSteps(flag string, steps []target.Step, parents ...*history.Parent) error {
	for _, step := range steps {
		for _, parent := range parents {
			answer, err := s.runStep(step, parent)
			if _, isTemporary := errors.AsType[Temporary](err); isTemporary {
				return Temporaryf("%s: %s %w", flag, step.Label, err)
			}
			if err != nil {
				return cmp.Or(s.Err(), s.shared.Budget.Exhausted(), fmt.Errorf("%s: %s %w", flag, step.Label, err))
			}
			if err := s.requireNew(step, parent.Owner, answer); err != nil {
				return s.GiveUp("%s: %s %w", flag, step.Label, err)
			}
			parent.Answers = append(parent.Answers, answer)
		}
	}
	return nil
}

// A madeThing is what a step claims to have created. Tenants may each number their things from one.
type madeThing struct {
	owner    history.Caller
	step, id string
}

// requireNew refuses an answer whose id the step has given before.
func (s *Sender) requireNew(step target.Step, owner history.Caller, answer history.StepAnswer) error {
	if step.NewID == "" {
		return nil
	}
	alone := history.Parent{Answers: []history.StepAnswer{answer}}
	id, err := alone.Lookup(payload.Reference{Step: step.Name, Pointer: step.NewID})
	if err != nil {
		return fmt.Errorf("did not say what it made: %w; give a --setup that names the place", err)
	}
	if _, isOld := s.parents.things.LoadOrStore(madeThing{owner, step.Label, id.Text}, true); isOld {
		return fmt.Errorf("gave two keys the same %s, so that thing may be older than the run; give the operation a "+
			"sample with {{unique}} in it, or give a --setup that makes a new thing each time", step.NewID)
	}
	return nil
}

func (s *Sender) runStep(step target.Step, parent *history.Parent) (answer history.StepAnswer, err error) {
	executed := 0
	if step.Executes() {
		if _, err := s.shared.Budget.hold(1, 1, s.verify); err != nil {
			return answer, err
		}
		defer func() {
			s.shared.Budget.settle(1, executed, 0)
			s.parents.executions.Add(int64(executed))
		}()
	}
	if err := s.Err(); err != nil {
		return answer, err
	}
	if step.Func != nil {
		executed = 1
		printed, err := step.Func(s.Context, parent.Owner == history.OtherTenant)
		if err != nil {
			return answer, fmt.Errorf("failed: %w", err)
		}
		return history.NewStepAnswer(step.Name, printed, ""), nil
	}
	x, err := s.sendStep(step, parent)
	if err != nil {
		return answer, err
	}
	if x.MayHaveExecuted() {
		executed = 1
	}
	switch {
	case x.Succeeded():
		return history.NewStepAnswer(step.Name, x.Body, x.Header.Get("Location")), nil
	case x.Refused() && !x.RateLimited() && step.IsFromDocument:
		return answer, fmt.Errorf("was refused: %s; give its operation a valid sample in the config file", x)
	case x.Refused() && !x.RateLimited():
		return answer, fmt.Errorf("was refused: %s", x)
	}
	return answer, Temporaryf("got %s", x)
}

func (s *Sender) sendStep(step target.Step, parent *history.Parent) (x *history.Exchange, err error) {
	request, err := step.Request.Resolve(parent.Lookup)
	if err != nil {
		return nil, fmt.Errorf("cannot be sent: %w", err)
	}
	side := Side{Method: request.Method, Caller: parent.Owner, Parent: parent}
	if step.Executes() {
		side.Key = step.Keys.Fresh()
	}
	request, side.Header = step.Keys.Put(request, side.Key, side.Key == "")
	side.URL, side.Body = request.Encode(parent.ID, side.Header)
	// After a gateway's error, the step may meet its own first try at work.
	for try, pause := 1, 4*ShortPause; ; try, pause = try+1, 4*pause {
		if x, err = s.Fetch(side); err != nil || !x.SaysBusy() || try > Tries {
			return x, err
		}
		_ = s.Sleep(pause) // Fetch reports the interruption
	}
}
