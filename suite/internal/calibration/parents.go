package calibration

import (
	"net/http"
	"slices"

	"github.com/idemspec/idemspec/spec"
	"github.com/idemspec/idemspec/suite/internal/history"
	"github.com/idemspec/idemspec/suite/internal/witness"
)

// stateRefusals are the statuses with which a request is told that the world has moved on. Others, such as those
// for a quota or a permission, may fairly come before the key is looked up.
var stateRefusals = []int{
	http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusGone, http.StatusPreconditionFailed,
	http.StatusUnprocessableEntity,
}

// retryOnlyKey makes what use it can of a sample that has worked once, and no more: its retry must get the result.
func (c calibrator) retryOnlyKey(refused refusal) error {
	c.sender.API.UsedParent = refused.Exchange
	if err := c.awaitRetry(); err != nil {
		return err
	}
	retry, err := c.sender.Retry(c.First.Retry(), c.IsAnswered)
	switch {
	case err != nil:
		return err
	case retry.Refused() && slices.Contains(stateRefusals, retry.Status):
		c.Retries, c.Fault = []*history.Exchange{retry}, "replay.answered"
	case c.IsAnswered(retry):
		c.Retries = []*history.Exchange{retry}
	}
	return refused
}

// tryUsedParent learns whether the operation works once for each parent.
func (c calibrator) tryUsedParent() (err error) {
	if !c.sender.Target.HasSetup() {
		return nil
	}
	c.OnFirstParent, err = c.sender.Send(c.newCall().OnParentOf(c.First.Call), (*history.Exchange).Refused)
	if err == nil && c.OnFirstParent.Refused() {
		c.sender.API.UsedParent = c.OnFirstParent
	}
	return err
}

// inferWitness tells the places that name an execution from those that only repeat its parent.
func (c calibrator) inferWitness(retry *history.Exchange) witness.Witness {
	api, isEcho := c.sender.API, witness.Repeating(c.First.Echoes()...)
	infer := func(other *history.Exchange, isEcho witness.EchoTest) witness.Witness {
		return witness.Infer(c.First.Response, other.Response, retry.Response, isEcho)
	}
	if c.OnFirstParent == nil {
		return infer(c.Second, isEcho)
	}
	if c.OnFirstParent.Status == c.First.Status {
		if found := infer(c.OnFirstParent, isEcho); len(found) > 0 {
			return found
		}
	}
	toSecond := c.First.Parent.Translation(c.Second.Parent)
	found := history.Where(infer(c.Second, func(inFirst, inSecond string) bool {
		return isEcho(inFirst, inSecond) || toSecond.Replace(inFirst) == inSecond
	}), func(place spec.Identity) bool { return place != spec.BodyIdentity })
	// If a parent works only once, a second success on it is a replay. So its name will do, but not in a race.
	if api.HidesRaces = len(found) == 0 && api.UsedParent != nil; api.HidesRaces {
		api.RetriesAreFree = retry.Succeeded()
		return infer(c.Second, witness.Repeating(c.First.Key))
	}
	return found
}

// findMergingOnParent looks for keys that share an execution because their requests are equal. An operation that
// has one result for each parent gives that to a changed request too.
func (c calibrator) findMergingOnParent() error {
	x, changes := c.OnFirstParent, slices.Concat(c.sender.Target.HarmlessChanges()...)
	if c.Merged != "" || x == nil || !x.Succeeded() || c.First.OtherExecution(x) {
		return nil
	}
	if c.sender.API.KeysShareParent = true; x.MarkedReplay() {
		c.Merged = "the answer to a new key on the same parent is marked as a replay"
	}
	if c.Merged != "" || !c.First.SameExecution(x) || len(changes) == 0 {
		return nil
	}
	changed := c.sender.NewCall(changes[0].Request).OnParentOf(c.First.Call)
	other, err := c.sender.Send(changed, (*history.Exchange).Refused)
	if err == nil && c.First.OtherExecution(other) {
		c.Merged = "two keys on one parent got " + x.Marks.String() + ", and only another request got another"
	}
	return err
}
