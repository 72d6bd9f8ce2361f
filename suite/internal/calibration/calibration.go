// Package calibration makes a run's first few requests to a target: two keys, and retries of the first. It learns
// where answers name their execution, how the counters move, how long the work takes, and whether there is any
// point in going on.
package calibration

import (
	"errors"
	"fmt"
	"time"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/effects"
	"github.com/idemspec/idemspec/suite/internal/history"
)

// SettlingTime comes before the first retry, so that a late save is not taken for no save at all.
const SettlingTime = 150 * time.Millisecond

// signingTime takes its place if requests are signed. A signature's time may be in seconds, and must have moved on.
const signingTime = 1100 * time.Millisecond

// A Result is what the first requests showed.
type Result struct {
	// First and Second are the executions of the sample under two keys. Second is nil if the sample works only once.
	First, Second *history.Exchange
	// OnFirstParent is what a further key got on the first's parent, if there is a set-up.
	OnFirstParent *history.Exchange
	// Retries are those of the first key, and Replay is the first of them that got its result, or nil.
	Retries []*history.Exchange
	Replay  *history.Exchange
	// Merged says how the two keys were seen to share an execution, if they were.
	Merged string
	// Effect is what the counters said of a retry.
	Effect history.Effect
	// SlowRefusal is the answer to a slow sample that did not succeed.
	SlowRefusal *history.Exchange
	// Fault names the requirement that was seen broken so badly that all else would follow from it.
	Fault     string
	Exchanges []*history.Exchange
}

// IsAnswered reports whether a retry got as much as the first request did.
func (r *Result) IsAnswered(retry *history.Exchange) bool {
	return retry.Succeeded() && (r.First.Accepted() || !retry.Accepted())
}

type calibrator struct {
	*Result
	sender *client.Sender
	meter  *effects.Meter
}

// Run calibrates a client and a meter. With timesWork it also executes the slow sample. An error means that the
// target cannot be checked; the result then holds only the exchanges.
func Run(sender *client.Sender, meter *effects.Meter, timesWork bool) (*Result, error) {
	c := calibrator{&Result{}, sender, meter}
	err := c.run(timesWork)
	c.Exchanges = sender.Log
	return c.Result, err
}

func (c calibrator) run(timesWork bool) error {
	if err := c.executeTwice(); err != nil {
		return err
	}
	c.sender.Timing.Whole, c.sender.HealthCheck = min(c.First.Latency(), c.Second.Latency()), c.Second.Retry()
	if err := c.tryUsedParent(); err != nil {
		return err
	}
	if err := c.findWitness(); err != nil {
		return err
	}
	if err := c.findMerging(); err != nil {
		return err
	}
	if flag := c.sender.Target.StrayKey(); flag != "" && (c.Merged != "" || !c.tellsKeysApart()) {
		return fmt.Errorf("two keys were not seen to execute separately, and the sample has a key of its own; "+
			"give %s if the target reads that one, or else remove it", flag)
	}
	if c.Merged != "" {
		c.Fault = "key.distinct"
		return nil
	}
	if len(c.sender.API.Witness) == 0 && (c.First.MediaType() == "text/html" || c.First.Status/100 == 3) {
		return fmt.Errorf("the sample got %s, which is no result; check the URL and the credentials", c.First)
	}
	if err := c.retryFirst(); err != nil {
		return err
	}
	return c.timeWork(timesWork && c.Fault == "")
}

func (c calibrator) tellsKeysApart() bool {
	return c.First.OtherExecution(c.Second) || c.meter.Counts()
}

func (c calibrator) executeTwice() (err error) {
	// The second key's parent is made first, so that the ids of parents and of executions cannot run side by side.
	second, first := c.newCall(), c.newCall()
	if err := c.sender.SetUpSideBySide(second, first); err != nil {
		return err
	}
	if c.First, err = c.firstAnswer(first); err != nil {
		return err
	}
	c.Second, err = c.firstAnswer(second)
	if refused, isRefused := errors.AsType[refusal](err); isRefused {
		return c.retryOnlyKey(refused)
	}
	if err == nil && c.meter.Uneven() {
		_, err = c.firstAnswer(c.newCall())
	}
	if err != nil {
		return err
	}
	return c.meter.Calibrate(c.sender)
}

func (c calibrator) newCall() history.Call { return c.sender.NewCall(c.sender.Target.Sample) }

// firstAnswer executes the sample while the meter watches. An answer that came after a gateway's error may be a
// replay, so it then takes another key.
func (c calibrator) firstAnswer(call history.Call) (x *history.Exchange, err error) {
	for try := 1; ; try, call = try+1, c.newCall() {
		if err = c.meter.SetUp(c.sender, call); err == nil {
			err = c.meter.Learn(c.sender, func() (err error) {
				x, err = c.execute(call)
				return err
			})
		}
		if err != nil || !x.Opener.GatewayError() || try == client.Tries {
			return x, err
		}
	}
}

// A refusal is the error of a sample that worked under one key, and not under another.
type refusal struct{ *history.Exchange }

func (r refusal) Error() string {
	cure := "if it works once for each payment or the like, make one for each key with --setup; " +
		"if a value must differ for each execution, write {{unique}} in its place"
	if r.Parent != nil {
		cure = "the set-up must make a new parent each time, and the sample must name it, as with {{setup/id}}"
	}
	return fmt.Sprintf("the sample, under another key, was not accepted: %s; %s", r.Exchange, cure)
}

// execute executes the sample under a new key. A target that will not do that cannot be checked.
func (c calibrator) execute(call history.Call) (*history.Exchange, error) {
	if err := c.sender.SetUp(call); err != nil {
		return nil, err
	}
	x, err := c.sender.Once(call)
	if err == nil && (x.Deferred() || x.Refused() && x.Opener != nil && x.Opener.GatewayError()) {
		x, err = c.sender.Retry(call, (*history.Exchange).Succeeded)
	}
	switch {
	case errors.As(err, new(client.Temporary)):
		return nil, fmt.Errorf("the sample got %s", c.sender.Log[len(c.sender.Log)-1])
	case err != nil:
		return nil, err
	case x.Succeeded():
		return x, nil
	case x.Refused() && c.First != nil:
		return nil, refusal{x}
	case x.Refused() && x.Parent != nil:
		return nil, fmt.Errorf("the sample was not accepted: %s; if its parent must be in another state, "+
			"give the steps that lead there with --setup", x)
	}
	return nil, fmt.Errorf("the sample was not accepted: %s", x)
}

// awaitRetry waits for the time of the first retry.
func (c calibrator) awaitRetry() error {
	if c.sender.API.IsSigned {
		return c.sender.Sleep(signingTime - time.Since(c.First.Done))
	}
	return c.sender.Sleep(SettlingTime - time.Since(c.First.Done))
}

// timeWork measures how much of an execution's time a replay does not need.
func (c calibrator) timeWork(withSlowSample bool) error {
	timing := &c.sender.Timing
	if slow := c.sender.Target.Slow; slow != nil && withSlowSample {
		var x *history.Exchange
		if err := c.meter.LearnSlow(c.sender, func() (err error) {
			x, err = c.sender.Send(c.sender.NewCall(slow), (*history.Exchange).Refused)
			return err
		}); err != nil {
			return err
		}
		began := x
		if x.Opener.Accepted() {
			began = x.Opener
		}
		if timing.Whole = x.FirstByte.Sub(began.Sent); !x.Succeeded() {
			c.SlowRefusal = x
		}
	}
	replayTime := timing.Whole
	for _, retry := range c.Retries {
		replayTime = min(replayTime, retry.Latency())
	}
	timing.Work = timing.Whole - max(replayTime, 0)
	timing.Jitter = history.Jitter(history.Where(c.Retries, c.isReplay))
	return nil
}
