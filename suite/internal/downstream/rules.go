package downstream

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
)

// A Scenario is a way to break a call, as the control API spells it.
type Scenario string

// The ways to break a call that take no time.
const (
	LoseAnswer   Scenario = "drop-response"
	GatewayError Scenario = "504"
	LoseRequest  Scenario = "drop-request"
)

// Hold lets the work be done, and holds the answer back for a time.
func Hold(duration time.Duration) Scenario { return Scenario("timeout=" + duration.String()) }

// Holds reports whether the scenario is one of [Hold].
func (s Scenario) Holds() bool { return strings.HasPrefix(string(s), "timeout") }

// A Call is one of those that an execution makes: the one with an index among those of its route.
type Call struct {
	Route *Route
	Index int
}

// IsLate reports whether it comes after the target's answer.
func (c Call) IsLate() bool { return c.Index >= c.Route.InRequest }

func (c Call) String() string {
	if c.Route.PerExecution > 1 {
		return fmt.Sprintf("%s (call %d of %d)", c.Route.Operation, c.Index+1, c.Route.PerExecution)
	}
	return c.Route.Operation
}

// breakTime is how long a target that keeps on trying has its calls broken.
const breakTime = 5 * time.Second

// A Rule breaks a call until it is removed. It also expires by itself, in case the suite is killed.
type Rule struct {
	Call
	ID int
	// after is the last id of the journal before the rule.
	after int
}

// Break has a call broken, when the execution of a key makes it.
func (c Call) Break(s *client.Sender, slot string, scenario Scenario) (*Rule, error) {
	r := c.Route
	wanted := struct {
		Scenario  Scenario `json:"scenario"`
		Operation string   `json:"operation"`
		Contains  string   `json:"contains,omitempty"`
		Skip      int      `json:"skip,omitempty"`
		Next      int      `json:"next,omitempty"`
		ExpiresIn string   `json:"expiresIn"`
	}{Scenario: scenario, Operation: r.Operation, Skip: c.Index}
	if r.isMarked() {
		wanted.Contains = s.Markers(slot)[r.marker]
	}
	// A provider's library repeats a call by itself, under one key. The target learns of trouble only if all those
	// tries are broken.
	life := breakTime + s.Timing.Whole + 2*r.Lag
	switch {
	case scenario.Holds():
		wanted.Next, life = 1, life+s.Target.Config.MaxWait
	case r.downstream.isSink:
		wanted.Next = 1
	case c.IsLate():
		wanted.Next = client.Tries
	}
	wanted.ExpiresIn = life.String()
	body, err := json.Marshal(wanted)
	if err = cmp.Or(err, r.downstream.update(s)); err != nil {
		return nil, err
	}
	rule, made := &Rule{Call: c, after: r.downstream.latest()}, struct{ ID int }{}
	_, err = r.downstream.call(s, http.MethodPost, "rules", body, &made)
	rule.ID = made.ID
	return rule, err
}

// Remove ends the rule, and lets go of an answer that it holds.
func (r *Rule) Remove(s *client.Sender) {
	// One that is used up is gone already, and one that cannot be reached expires.
	_, _ = r.Route.downstream.call(s, http.MethodDelete, fmt.Sprint("rules/", r.ID), nil, new(json.RawMessage))
}

func (r *Rule) calls() []history.DownstreamCall {
	return callsOf(r.Route.downstream.entries(func(e *entry) bool { return e.ID > r.after && r.Route.has(e) }))
}

func (r *Rule) broke(call history.DownstreamCall) bool {
	return call.Rule == r.ID && (call.Held || !call.End.IsZero())
}

// AwaitBreak waits until the call has come and was broken, and reports whether it was.
func (r *Rule) AwaitBreak(s *client.Sender) (bool, error) {
	limit := breakTime + s.Timing.Whole + 2*r.Route.Lag
	return r.Route.downstream.await(s, limit, func() bool { return slices.ContainsFunc(r.calls(), r.broke) })
}

// AwaitRepeat waits a while for the target to make the broken call once more, and reports whether it did.
func (r *Rule) AwaitRepeat(s *client.Sender) (bool, error) {
	return r.Route.downstream.await(s, min(breakTime+2*r.Route.Lag, s.Target.Config.MaxWait), func() bool {
		unbroken := history.HowMany(r.calls(), func(c history.DownstreamCall) bool {
			return c.Rule != r.ID && !c.End.IsZero()
		})
		return unbroken >= r.Route.PerExecution
	})
}

// AwaitEffects waits until the route has had all the effects of one execution, and reports whether it has.
func (r *Rule) AwaitEffects(s *client.Sender) (bool, error) {
	return r.Route.downstream.await(s, s.Target.Config.MaxWait, func() bool {
		return len(history.Effects(r.calls())) >= r.Route.PerExecution
	})
}
