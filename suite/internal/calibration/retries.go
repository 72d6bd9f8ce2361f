package calibration

import (
	"slices"

	"github.com/idemspec/idemspec/suite/internal/client"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

const (
	// manyRetries are sent on as many connections, to meet more than one process.
	manyRetries = 10
	// ignoredRetries is how many must execute in a row before the key is taken to be ignored.
	ignoredRetries = 3
	// mostExecutions of the first key end the search for processes with records of their own.
	mostExecutions = 6
)

// retryFirst goes on retrying the first key, and notes a fault that makes the rest of the run useless or costly.
func (c calibrator) retryFirst() error {
	if !c.IsAnswered(c.Retries[0]) {
		if err := c.ruleOutOutage(); err != nil || c.Fault != "" {
			return err
		}
	}
	for c.executions() > len(c.Retries) && len(c.Retries) < ignoredRetries {
		if _, err := c.retry(); err != nil {
			return err
		}
	}
	if c.executions() > ignoredRetries {
		c.Fault = "replay.executes-once"
		return nil
	}
	if err := c.countRetry(); err != nil {
		return err
	}
	api := c.sender.API
	var err error
	switch hasWitness := len(api.Witness) > 0; {
	case c.Effect.Exceeds() && !hasWitness:
		c.Fault = "replay.executes-once"
	case c.Effect.Exceeds():
		c.Fault = "replay.no-hidden-effect"
	case hasWitness && c.First.Relation(c.Retries[0]) == witness.Unknown:
		c.Fault = KeeperOfIdentity(api)
	case hasWitness || api.RetriesAreFree:
		err = c.retryOnManyConnections()
	}
	if i := slices.IndexFunc(c.Retries, c.isReplay); i >= 0 {
		c.Replay = c.Retries[i]
	}
	return err
}

func (c calibrator) isReplay(x *history.Exchange) bool {
	return x.Succeeded() && !c.First.OtherExecution(x)
}

func (c calibrator) retry() ([]*history.Exchange, error) {
	x, err := c.settle(c.First)
	if err != nil {
		return nil, err
	}
	c.Retries = append(c.Retries, x)
	return []*history.Exchange{x}, nil
}

func (c calibrator) executions() int {
	return len(history.Executions(append([]*history.Exchange{c.First}, c.Retries...)...))
}

// ruleOutOutage blames a retry that got no result only if a new key works, and the retry then still gets none.
func (c calibrator) ruleOutOutage() error {
	if _, err := c.execute(c.newCall()); err != nil {
		return err
	}
	again, err := c.sender.Once(c.First.Retry())
	if err != nil || !c.IsAnswered(again) {
		c.Fault = "replay.answered"
		return c.sender.Err()
	}
	c.Retries[0] = again
	c.identify(again)
	return nil
}

func (c calibrator) countRetry() (err error) {
	if c.Effect = c.meter.Doubts(); !c.meter.Counts() {
		return nil
	}
	c.Effect, err = c.meter.Count(c.sender, c.retry)
	if slices.ContainsFunc(c.Effect, history.Count.Exact) {
		c.sender.API.RetriesAreFree = true
	}
	if c.Effect.Exact() {
		c.sender.Ledger.RefundUnexecuted(c.Retries)
	}
	return err
}

// retryOnManyConnections looks for processes that keep their own records. Once a retry has executed, it goes on
// until the answers alternate, which tells those from a record that was saved late or lost.
func (c calibrator) retryOnManyConnections() error {
	wanted := manyRetries
	if c.sender.Target.Contract.Probes.Spacing > 0 {
		wanted = client.Tries
	}
	for len(c.Retries) < wanted*min(c.executions(), 2) && c.executions() < mostExecutions &&
		history.Alternation(c.Retries) == nil && c.Retries[len(c.Retries)-1].Succeeded() {
		if _, err := c.retry(); err != nil {
			return err
		}
	}
	return nil
}
