package client

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/wire"
)

// interruptGrace lets requests in flight finish after Ctrl-C, so that what they created is known.
const interruptGrace = 2 * time.Second

// A Release is how requests that leave together are held back until all have their connections.
type Release bool

// The first is the tightest race for a server that reads the whole request, and the second for one that acts on
// the headers.
const (
	OnLastByte Release = true
	AsAWhole   Release = false
)

// Together puts calls on the wire at the same moment, once each. Fewer leave if the budget has no room for all,
// or if the target has asked for less.
func (s *Sender) Together(release Release, calls ...history.Call) ([]*history.Exchange, error) {
	if err := s.Err(); err != nil {
		return nil, err
	}
	if err := s.permit(calls); err != nil {
		return nil, err
	}
	for _, call := range calls {
		if err := s.SetUp(call); err != nil {
			return nil, err
		}
	}
	held, err := s.shared.Budget.hold(len(calls), min(len(calls), 2), s.verify)
	if err != nil {
		return nil, err
	}
	executed, unverified := 0, 0
	defer func() { s.shared.Budget.settle(held, executed, unverified) }()
	if !calls[0].Unpaced {
		_ = s.shared.Pacer.Wait(s.Context, held) // dispatch reports the interruption
	}
	exchanges, err := s.lineUp(release, calls[:min(held, s.mostAtOnce())])
	if err != nil {
		return nil, err
	}
	if err := s.dispatch(s.Target.Cleanup != nil, exchanges...); err != nil {
		return nil, err
	}
	for _, x := range exchanges {
		s.ReadMarks(x)
		if s.Ledger.enter(x) {
			executed++
		} else if s.Verify != nil {
			unverified++
		}
	}
	s.keepForCleanup(len(exchanges), executed)
	s.Log = append(s.Log, exchanges...)
	return exchanges, nil
}

func (s *Sender) verify() {
	if s.Verify != nil {
		s.Verify(s.Context)
	}
}

// keepForCleanup gives back the requests that were reserved for the clean-up, but for one for each execution.
func (c *Client) keepForCleanup(reserved, executed int) {
	if c.Target.Cleanup != nil {
		c.reserved.Add(int64(executed))
		c.shared.Budget.unreserve(reserved - executed)
	}
}

// ReadMarks notes where an answer names its execution, as far as the API's witness is known.
func (c *Client) ReadMarks(x *history.Exchange) {
	x.Marks = c.API.Witness.Read(x.Response)
	c.API.Redactor.Allow(append(x.Marks.IDs(), x.Key)...)
}

func (s *Sender) lineUp(release Release, calls []history.Call) (exchanges []*history.Exchange, err error) {
	isRace := len(calls) > 1
	for _, call := range calls {
		x, err := s.prepare(call)
		if err != nil {
			return nil, err
		}
		key := s.Ledger.state(call.Slot())
		hasTwin := history.HowMany(calls, func(other history.Call) bool { return other.Key == call.Key }) > 1
		x.Contested = (hasTwin || key.opener != nil) && (key.completed == nil || key.completed.Accepted())
		exchanges = append(exchanges, x)
	}
	if isRace {
		gate, race := wire.NewGate(len(exchanges), release == OnLastByte), int(s.shared.races.Add(1))
		for _, x := range exchanges {
			x.Race, x.Outgoing.Start = race, &wire.Start{Gate: gate, Delay: x.Delay, OnAnswer: x.OnAnswer}
			x.Outgoing.Timeout += x.Delay
		}
	}
	return exchanges, nil
}

// dispatch makes prepared exchanges at the same time, and heeds what they say of the rate and the network.
func (s *Sender) dispatch(needsCleanup bool, exchanges ...*history.Exchange) error {
	if err := s.Err(); err != nil {
		return err
	}
	reserve := 0
	if needsCleanup {
		reserve = len(exchanges)
	}
	number, err := s.shared.Budget.takeRequests(len(exchanges), reserve)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.Context))
	defer cancel()
	defer context.AfterFunc(s.Context, func() { time.AfterFunc(interruptGrace, cancel) })()
	isLimited := s.network.limitsConnections()
	if n := min(int64(len(exchanges)), connectionLimit); isLimited && s.connections.Acquire(ctx, n) == nil {
		defer s.connections.Release(n)
	}
	if s.shared.inFlight.Acquire(ctx, int64(len(exchanges))) == nil {
		defer s.shared.inFlight.Release(int64(len(exchanges)))
	}
	var all sync.WaitGroup
	for i, x := range exchanges {
		x.Number, x.ClockShift = number+i, time.Duration(s.clockShift.Load())
		all.Go(func() { x.Response = s.shared.Wire.Do(ctx, x.Outgoing) })
	}
	all.Wait()
	for _, x := range exchanges {
		if x.Slot() != "" {
			x.ReadErrorInSuccess()
		}
		if x.Slot() != "" || x.Outgoing.Method != http.MethodGet {
			s.lastSent.Store(new(time.Now()))
		}
		isPlain := x.Request == nil || x.Request == s.Target.Sample && len(x.Key) == s.Target.Keys.UsualLength
		s.network.note(x, isPlain && !x.ExpectsTrouble(), isLimited)
		if retryAfter, _ := x.RetryAfter(); s.slowsRun(x) {
			s.shared.Pacer.Pause(min(retryAfter, s.longestPause()))
		} else if x.Answered() && !x.RateLimited() {
			s.shared.Pacer.SpeedUp()
		}
	}
	return nil
}

// slowsRun reports a rate limit that speaks for the whole run. A duplicate's may speak only of its key.
func (c *Client) slowsRun(x *history.Exchange) bool {
	return x.RateLimited() && (!x.Contested || c.Paced())
}

// longestPause is the longest Retry-After that is waited out. Limits are often by the minute.
func (c *Client) longestPause() time.Duration {
	return max(c.Target.Config.MaxWait, time.Minute) + time.Second
}
